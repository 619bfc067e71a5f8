\set device random(0, :last_device)
\set rest random(0, 2)
SELECT compare_best(:device, :rest * 0.1);
\sleep 50 ms
