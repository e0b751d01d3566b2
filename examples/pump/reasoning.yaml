# Copy this to the config folder, put sensors.log in /srv/plant, and run `omegaclaw-ctl grant read /srv/plant`.
version: 1
aliases:
  cavitating: [cavitation]
probes:
  vibration:
    file: /srv/plant/sensors.log
    pattern: '(?P<pump>pump-\d+) .*VIB=(?P<value>\S+)'
    above: 7.1
    believe: (--> $pump vibrating)
  temperature:
    file: /srv/plant/sensors.log
    pattern: '(?P<pump>pump-\d+) .*TEMP=(?P<value>\S+)'
    above: 85
    believe: (--> $pump hot)
