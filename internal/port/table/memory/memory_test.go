package memory

import (
	"testing"

	"trawl/internal/port/table"
	"trawl/internal/port/table/tabletest"
)

// The simulation is only as good as its tables are like the real ones.
func TestConformance(t *testing.T) {
	tabletest.Run(t, func(*testing.T) table.Store { return New() })
}
