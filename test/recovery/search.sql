\set choice random(1, 5)
\set device random(0, :last_device)
\set rest random(0, 2)
SELECT compare(:choice, :device, :rest * 0.15);
\sleep 50 ms
