\pset title 'GPUs'
SELECT name, state, reason FROM gpugrep_devices;
