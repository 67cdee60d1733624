# A one-bedroom flat, 10 m by 7 m, with ten sensors. Positions are metres right and down from the top left corner.
version: 1
site: home
name: The flat
timezone: Europe/London

rooms:
  bedroom: {kind: bedroom}
  bathroom: {kind: bathroom}
  kitchen: {kind: kitchen}
  living room: {kind: living}
  hall: {kind: hall}

sensors:
  front_door: {kind: door, room: hall, position: [0, 3.5], neighbours: [entrance]}
  entrance: {kind: motion, room: hall, position: [1.5, 3.5], neighbours: [hall, kitchen]}
  hall: {kind: motion, room: hall, position: [5, 3.5], neighbours: [bathroom, bedroom, living_room]}
  kitchen: {kind: motion, room: kitchen, position: [2, 1.5], neighbours: [fridge]}
  fridge: {kind: contact, room: kitchen, position: [0.5, 0.5]}
  bathroom: {kind: motion, room: bathroom, position: [5, 1.2]}
  bedroom: {kind: motion, room: bedroom, position: [7.5, 2.5], neighbours: [bed]}
  bed: {kind: motion, room: bedroom, position: [9, 1]}
  living_room: {kind: motion, room: living room, position: [5.5, 5.5], neighbours: [sofa]}
  sofa: {kind: motion, room: living room, position: [8.5, 6]}

outer_doors: [front_door]
