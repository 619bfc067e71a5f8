\set device random(0, :last_device)
SELECT compare_counts(:device);
\sleep 20 ms
