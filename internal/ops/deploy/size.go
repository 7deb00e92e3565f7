package deploy

// The functions' memory, which also sets their share of a core and their price.
const (
	ClaimMemoryMB = 512
	FetchMemoryMB = 1024
	StoreMemoryMB = 512
)

// Pack is the most lanes that one fetch invocation works on.
const Pack = 64
