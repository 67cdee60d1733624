# One floor of offices round a ring corridor, 44 m by 22 m, with 41 sensors. Positions are metres right and down from
# the top left corner.
version: 1
site: office
name: The office
timezone: Europe/London

rooms:
  lobby: {kind: hall}
  north corridor: {kind: hall}
  east corridor: {kind: hall}
  south corridor: {kind: hall}
  west corridor: {kind: hall}
  office 01: {kind: office}
  office 02: {kind: office}
  office 03: {kind: office}
  office 04: {kind: office}
  office 05: {kind: office}
  office 06: {kind: office}
  office 07: {kind: office}
  office 08: {kind: office}
  office 09: {kind: office}
  office 10: {kind: office}
  office 11: {kind: office}
  office 12: {kind: office}
  meeting room: {kind: other}
  print room: {kind: other}
  kitchen: {kind: kitchen}
  toilet west: {kind: bathroom}
  toilet east: {kind: bathroom}

sensors:
  main_door: {kind: door, room: lobby, position: [0, 9], neighbours: [lobby]}
  lobby: {kind: motion, room: lobby, position: [2.5, 9], neighbours: [corridor_22]}
  corridor_01: {kind: motion, room: north corridor, position: [6, 5], neighbours: [corridor_02]}
  corridor_02: {kind: motion, room: north corridor, position: [10, 5], neighbours: [corridor_03]}
  corridor_03: {kind: motion, room: north corridor, position: [14, 5], neighbours: [corridor_04]}
  corridor_04: {kind: motion, room: north corridor, position: [18, 5], neighbours: [corridor_05]}
  corridor_05: {kind: motion, room: north corridor, position: [22, 5], neighbours: [corridor_06]}
  corridor_06: {kind: motion, room: north corridor, position: [26, 5], neighbours: [corridor_07]}
  corridor_07: {kind: motion, room: north corridor, position: [30, 5], neighbours: [corridor_08]}
  corridor_08: {kind: motion, room: north corridor, position: [34, 5], neighbours: [corridor_09]}
  corridor_09: {kind: motion, room: north corridor, position: [38, 5], neighbours: [corridor_10]}
  corridor_10: {kind: motion, room: east corridor, position: [38, 9], neighbours: [corridor_11]}
  corridor_11: {kind: motion, room: east corridor, position: [38, 13], neighbours: [corridor_12]}
  corridor_12: {kind: motion, room: south corridor, position: [38, 17], neighbours: [corridor_13]}
  corridor_13: {kind: motion, room: south corridor, position: [34, 17], neighbours: [corridor_14]}
  corridor_14: {kind: motion, room: south corridor, position: [30, 17], neighbours: [corridor_15]}
  corridor_15: {kind: motion, room: south corridor, position: [26, 17], neighbours: [corridor_16]}
  corridor_16: {kind: motion, room: south corridor, position: [22, 17], neighbours: [corridor_17]}
  corridor_17: {kind: motion, room: south corridor, position: [18, 17], neighbours: [corridor_18]}
  corridor_18: {kind: motion, room: south corridor, position: [14, 17], neighbours: [corridor_19]}
  corridor_19: {kind: motion, room: south corridor, position: [10, 17], neighbours: [corridor_20]}
  corridor_20: {kind: motion, room: south corridor, position: [6, 17], neighbours: [corridor_21]}
  corridor_21: {kind: motion, room: west corridor, position: [6, 13], neighbours: [corridor_22]}
  corridor_22: {kind: motion, room: west corridor, position: [6, 9], neighbours: [corridor_01]}
  office_01: {kind: motion, room: office 01, position: [6, 1.5], neighbours: [corridor_01]}
  office_02: {kind: motion, room: office 02, position: [10, 1.5], neighbours: [corridor_02]}
  office_03: {kind: motion, room: office 03, position: [18, 1.5], neighbours: [corridor_04]}
  office_04: {kind: motion, room: office 04, position: [22, 1.5], neighbours: [corridor_05]}
  office_05: {kind: motion, room: office 05, position: [30, 1.5], neighbours: [corridor_07]}
  office_06: {kind: motion, room: office 06, position: [38, 1.5], neighbours: [corridor_09]}
  office_07: {kind: motion, room: office 07, position: [38, 20.5], neighbours: [corridor_12]}
  office_08: {kind: motion, room: office 08, position: [34, 20.5], neighbours: [corridor_13]}
  office_09: {kind: motion, room: office 09, position: [26, 20.5], neighbours: [corridor_15]}
  office_10: {kind: motion, room: office 10, position: [18, 20.5], neighbours: [corridor_17]}
  office_11: {kind: motion, room: office 11, position: [14, 20.5], neighbours: [corridor_18]}
  office_12: {kind: motion, room: office 12, position: [6, 20.5], neighbours: [corridor_20]}
  meeting_room: {kind: motion, room: meeting room, position: [41.5, 9], neighbours: [corridor_10]}
  print_room: {kind: motion, room: print room, position: [22, 13.5], neighbours: [corridor_16]}
  kitchen: {kind: motion, room: kitchen, position: [26, 8.5], neighbours: [corridor_06]}
  toilet_west: {kind: motion, room: toilet west, position: [14, 8.5], neighbours: [corridor_03]}
  toilet_east: {kind: motion, room: toilet east, position: [30, 13.5], neighbours: [corridor_14]}

outer_doors: [main_door]
