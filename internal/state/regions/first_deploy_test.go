package regions

import (
	"testing"
	"testing/synctest"
)

// Stacks are created one after another, so a standby can tick long before its primary exists.
func TestAStandbyWaitsForAPrimaryThatHasYetToBeDeployed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDeployment(t)
		d.run(20, "b", "c")
		if d.view("b").Silent("a") {
			t.Error("an alarm would go off in the middle of the first deploy")
		}
		d.run(24*60, "b", "c")
		if !d.view("b").Silent("a") {
			t.Error("no alarm would tell of a region that never came")
		}
		d.want("a", "a")
		d.run(1, "a", "b", "c")
		d.run(10, "b", "c")
		d.want("b", "b")
	})
}
