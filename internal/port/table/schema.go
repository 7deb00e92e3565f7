package table

// Name is one of trawl's tables.
type Name string

// The tables.
const (
	Frontier Name = "frontier"
	Records  Name = "records"
	History  Name = "history"
	Control  Name = "control"
	Sessions Name = "sessions"
)

// Names lists every table. The stack and the adapters are all built from this file.
func Names() []Name { return []Name{Frontier, Records, History, Control, Sessions} }

// Physical is the table's name in DynamoDB, among those of one deployment.
func (n Name) Physical(deployment string) string { return deployment + "-" + string(n) }

// Global reports whether the table is replicated to every region.
func (n Name) Global() bool { return n != Sessions }

// Indexed reports whether the table has the due index.
func (n Name) Indexed() bool { return n == Frontier }

// The attributes that the port owns; a Body must not use these names. All are
// strings but AttrExpires, the TTL attribute of every table.
const (
	AttrPK      = "pk"
	AttrSK      = "sk"
	AttrToken   = "token"
	AttrStripe  = "stripe"
	AttrSlot    = "slot"
	AttrExpires = "expires"
)

// DueIndex is the keys-only index on AttrStripe and AttrSlot.
const DueIndex = "due"
