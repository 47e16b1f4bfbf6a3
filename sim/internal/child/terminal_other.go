//go:build !unix

package child

import "os"

// terminalHasSent reports whether the command has had a signal too, as all of a console's processes have.
func terminalHasSent(received os.Signal) bool { return received == os.Interrupt }
