// Package sim is a test: it runs the real stages on a fake clock, against simulated
// tables, queues, regions and sites, under seeded faults.
//
//	go test ./internal/testing/sim -seeds 20000              more seeds than the usual 200
//	go test ./internal/testing/sim -run OneRegion -seed 77 -v   one seed, with a trace
//	go test ./internal/testing/sim -run ManyWorkers -v -workers 1000 -hosts 10000 -timeout 1h
package sim
