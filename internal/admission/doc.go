// Package admission decides which run of a program may start, and in which arena.
//
// A [Slot] is all that one run at a time needs: an arena, which is device memory that is kept from run
// to run, and a VM machine for each executable that has run there. A runner owns a slot. Any other run
// borrows a shared one. A [Pool] holds all the slots of a program, and keeps their arenas together
// within a cap, if it has one.
//
// # Under a cap
//
// A run begins by claiming the bytes that it is certain to need. Claims are granted in order of
// arrival, and what a run has been granted is its allowance. The allowances never add up to more than
// the cap. The arenas of idle slots may fill the rest, and are freed when a claim needs the room.
//
// A run whose sizes depend on its data may then find that it needs more than its allowance. If there is
// no room, it waits where it is, ahead of all claims, for other runs to end. Only one run may wait so,
// since two would each be waiting for the other's memory. A second one therefore fails, gives up its
// arena, and starts again from the beginning with a larger claim.
//
// A session reserves the bytes of its state for as long as it is open. Runs share what is left of the cap.
package admission
