package deploy

import "trawl/internal/port/table"

// The functions, by the names of their folders under functions/.
const (
	Claim   = "claim"
	Fetch   = "fetch"
	Store   = "store"
	Deliver = "deliver"
)

// TableCall is a kind of call to a table.
type TableCall string

// The calls. Each is spelled as its IAM action, but for QueryDue, which is a Query on the due index.
const (
	GetItems   TableCall = "dynamodb:BatchGetItem"
	Query      TableCall = "dynamodb:Query"
	QueryDue   TableCall = "dynamodb:Query on the due index"
	Scan       TableCall = "dynamodb:Scan"
	PutItem    TableCall = "dynamodb:PutItem"
	DeleteItem TableCall = "dynamodb:DeleteItem"
)

// TableAccess lists the calls that a function's role allows on each table. The stack makes
// the roles from it, and the simulation fails on any other call, since some are made only after a fault.
//
// Whoever writes a table must also get from it: that is how a write whose outcome is
// unknown is settled, and how the meter prices a refused one.
func TableAccess(function string) map[table.Name][]TableCall {
	switch function {
	case Claim:
		return map[table.Name][]TableCall{
			table.Frontier: {GetItems, Query, QueryDue, Scan, PutItem, DeleteItem},
			// After a takeover or an upgrade, claim finds the versions that the change feed lacks.
			table.Records: {Scan},
			table.History: {GetItems, Query, PutItem},
			table.Control: {GetItems, Query, PutItem},
		}
	case Fetch:
		return map[table.Name][]TableCall{
			// Giving a lease back reads the lane's queues.
			table.Frontier: {GetItems, Query, PutItem},
			table.Records:  {GetItems},
			table.Control:  {GetItems, Query, PutItem},
			table.Sessions: {GetItems, PutItem},
		}
	case Store:
		return map[table.Name][]TableCall{
			table.Frontier: {GetItems, Query, PutItem, DeleteItem},
			table.Records:  {GetItems, PutItem},
			table.History:  {GetItems, PutItem},
			table.Control:  {GetItems, Query, PutItem},
		}
	case Deliver:
		return map[table.Name][]TableCall{
			table.Records: {GetItems, Query, Scan},
			table.History: {GetItems, Query},
			table.Control: {GetItems, Query, PutItem},
		}
	}
	return nil
}
