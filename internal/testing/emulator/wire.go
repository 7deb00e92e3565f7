package emulator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
)

const targetPrefix = "DynamoDB_20120810."

// Wire is a proxy in front of dynalite that counts what AWS would bill in one
// replica. It shares no code with trawl's own meter, so tests can check the meter against it.
type Wire struct {
	// URL is the endpoint to give to the clients.
	URL string

	upstream upstream
	mu       sync.Mutex
	tables   map[string]Bill
}

// Bill is a number of write units and read units.
type Bill struct {
	Writes int64
	Reads  float64
}

// NewWire starts counting at zero.
func NewWire(t T, dynaliteEndpoint string) *Wire {
	t.Helper()
	w := &Wire{upstream: newUpstream(t, dynaliteEndpoint), tables: map[string]Bill{}}
	w.URL = proxy(t, w.handle)
	return w
}

// Writes is the write units so far, in all tables.
func (w *Wire) Writes() int64 { return w.total().Writes }

// Reads is the read units so far, in all tables.
func (w *Wire) Reads() float64 { return w.total().Reads }

// ByTable is the bill so far under each table's name in DynamoDB.
func (w *Wire) ByTable() map[string]Bill {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.tables)
}

// Reset starts again from zero.
func (w *Wire) Reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.tables)
}

func (w *Wire) total() Bill {
	var total Bill
	for _, bill := range w.ByTable() {
		total = total.plus(bill)
	}
	return total
}

func (b Bill) plus(other Bill) Bill { return Bill{b.Writes + other.Writes, b.Reads + other.Reads} }

func (w *Wire) charge(table string, bill Bill) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tables[table] = w.tables[table].plus(bill)
}

// wireRequest and wireReply hold the members of DynamoDB's calls that bear on the bill.
type wireRequest struct {
	TableName      string
	Item, Key      wireItem
	ConsistentRead bool
	RequestItems   map[string]wireRequest
	Keys           []wireItem
}

type wireReply struct {
	Attributes, Item wireItem
	Items            []wireItem
	Responses        map[string][]wireItem
	UnprocessedKeys  map[string]wireRequest
	ConsumedCapacity struct{ CapacityUnits float64 }
}

func (w *Wire) handle(r *http.Request, body []byte) (reply, error) {
	switch operation := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), targetPrefix); operation {
	case "PutItem", "DeleteItem":
		return w.write(r, body)
	case "GetItem", "BatchGetItem", "Query", "Scan":
		return w.read(r, operation, body)
	case "UpdateItem", "BatchWriteItem":
		return reply{}, fmt.Errorf("the wire cannot price %s, and lets no write pass uncounted", operation)
	default:
		return w.upstream.send(r, body)
	}
}

func (w *Wire) write(r *http.Request, body []byte) (reply, error) {
	c, err := w.exchange(r, body, "ReturnValues", `"ALL_OLD"`)
	request, result, answer := c.request, c.result, c.answer
	switch {
	case err != nil:
	case answer.status == http.StatusOK:
		old := result.Attributes
		w.charge(request.TableName, Bill{Writes: writeUnits(old, request.Item) + indexUnits(old, request.Item)})
	case bytes.Contains(answer.body, []byte("ConditionalCheckFailedException")):
		var old wireItem
		old, err = w.current(r, request)
		w.charge(request.TableName, Bill{Writes: writeUnits(old, request.Item)})
	}
	return answer, err
}

// current reads the item that made a conditional write fail, since its size sets the bill.
func (w *Wire) current(r *http.Request, write wireRequest) (wireItem, error) {
	key := write.Key
	if key == nil {
		key = wireItem{"pk": write.Item["pk"], "sk": write.Item["sk"]}
	}
	body, err := json.Marshal(map[string]any{"TableName": write.TableName, "Key": key})
	if err != nil {
		return nil, err
	}
	get := r.Clone(r.Context())
	get.Header.Set("X-Amz-Target", targetPrefix+"GetItem")
	c, err := w.exchange(get, body, "ConsistentRead", "true")
	return c.result.Item, err
}

func (w *Wire) read(r *http.Request, operation string, body []byte) (reply, error) {
	// A scan is billed for every item that it read, returned or not, which only the server knows.
	capacity := `"NONE"`
	if operation == "Scan" {
		capacity = `"TOTAL"`
	}
	c, err := w.exchange(r, body, "ReturnConsumedCapacity", capacity)
	request, result, answer := c.request, c.result, c.answer
	if err != nil || answer.status != http.StatusOK {
		return answer, err
	}
	consistent := request.ConsistentRead
	switch operation {
	case "GetItem":
		w.charge(request.TableName, Bill{Reads: readUnits(consistent, result.Item)})
	case "Query":
		w.charge(request.TableName, Bill{Reads: readUnits(consistent, result.Items...)})
	case "Scan":
		// Dynalite prices every scan as an eventual read: half a unit for each 4 KB.
		blocks := max(1, 2*result.ConsumedCapacity.CapacityUnits)
		w.charge(request.TableName, Bill{Reads: blocks * readUnits(consistent)})
	default:
		for table, asked := range request.RequestItems {
			found := result.Responses[table]
			missing := len(asked.Keys) - len(found) - len(result.UnprocessedKeys[table].Keys)
			units := float64(missing) * readUnits(asked.ConsistentRead)
			for _, item := range found {
				units += readUnits(asked.ConsistentRead, item)
			}
			w.charge(table, Bill{Reads: units})
		}
	}
	return answer, nil
}

// call is one request to DynamoDB and its answer, raw and decoded.
type call struct {
	request wireRequest
	result  wireReply
	answer  reply
}

// exchange sends a request with one of its members replaced by the given JSON.
func (w *Wire) exchange(r *http.Request, body []byte, member, value string) (c call, err error) {
	var members map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(body, &members), json.Unmarshal(body, &c.request)); err != nil {
		return c, err
	}
	members[member] = json.RawMessage(value)
	body, err = json.Marshal(members)
	if err != nil {
		return c, err
	}
	c.answer, err = w.upstream.send(r, body)
	if err != nil || c.answer.status != http.StatusOK {
		return c, err
	}
	err = json.Unmarshal(c.answer.body, &c.result)
	return c, err
}
