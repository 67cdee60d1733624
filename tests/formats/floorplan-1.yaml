version: 1
site: home
name: Sample flat
timezone: Europe/London
rooms:
  bathroom: {kind: bathroom, max_stay_minutes: 45}
sensors:
  front door: {kind: door, room: hall, position: [0, 3], neighbours: [hall]}
  hall: {room: hall, role: regular, duration_rule: [2, 4, 6, 8], confidence: 0.9}
  bathroom: {room: bathroom, formerly: [toilet]}
  kitchen: {}
  bedroom: {}
  lounge: {}
outer_doors: [front door]
limits: {max_still_minutes: 180, max_still_minutes_at_night: 600, max_door_open_minutes: 20}
pets: false
sources:
  - {broker: "mqtt://127.0.0.1:1", preset: zigbee2mqtt}
notify:
  contacts:
    - {name: first, webhook: "http://127.0.0.1:1/first"}
    - {name: second, webhook: "http://127.0.0.1:1/second", after_minutes: 10}
responses:
  - {kinds: [intrusion], webhook: "http://127.0.0.1:1/camera"}
