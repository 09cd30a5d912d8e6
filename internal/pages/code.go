package pages

// The system maps many pages of a program's file around each one that it runs. So a process that has parsed and
// compiled a model holds nearly all of its own code, although running the model needs little of it.

// ownProcess says that the process is Tenon's own command. It is set before any other goroutine starts.
var ownProcess bool

// OwnProcess lets [EvictCode] act. Only the command calls it, since a library must not slow its caller's code.
func OwnProcess() { ownProcess = true }

// EvictCode drops the program's code and constants from the process's resident memory, at the end of a stage whose
// code will not run again. Whatever is still needed is mapped again from the system's cache.
func EvictCode() {
	if !ownProcess {
		return
	}
	for _, segment := range readOnlySegments() {
		Evict(segment)
	}
}
