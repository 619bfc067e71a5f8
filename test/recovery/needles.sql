\set device random(0, :last_device)
SELECT compare_needles(:device);
\sleep 50 ms
