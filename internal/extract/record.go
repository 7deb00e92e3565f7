package extract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
)

// verdict is what becomes of an item.
type verdict int

const (
	kept verdict = iota
	// filtered is an item that fails where, as the user meant some to.
	filtered
	// dropped is an item with something wrong.
	dropped
)

// problemFiltered is the reason under which the items that fail where are counted.
const problemFiltered = "dropped by where"

// record reads an item, and counts what is wrong with it. Readings is memory for one reading of each field.
func (d *document) record(r *rule, it item, readings []reading, outcome *RuleResult) (Record, verdict) {
	d.readFields(r, r.order, it, readings)
	record := d.assemble(r, it, readings)
	wanted, failed := r.wants(readings)
	switch {
	case it.gone:
		// It needs only its ID. Its other values may be missing for the very reason that it is gone.
		record.OnlyIfStored, failed = !wanted, nil
	case failed == nil && !wanted:
		outcome.Filtered++
		count(&outcome.Problems, problemFiltered)
		// A value that where could not read may be why it did not hold.
		for _, name := range r.where.Needs() {
			outcome.noteRefusal(name, readings[r.places[name]].refusal)
		}
		d.explainDrop(outcome, it, &record, "where does not hold: "+r.Where)
		return record, filtered
	default:
		for i := range r.fields {
			failed = cmp.Or(failed, readings[i].failure)
			outcome.noteRefusal(r.fields[i].Name, readings[i].refusal)
			if readings[i].value == nil && i < len(r.Fields) {
				count(&outcome.Missing, r.fields[i].Name)
			}
		}
	}
	if record.size() > maxRecordBytes {
		d.exceedRecord()
	}
	if record.ID == "" {
		outcome.Unidentified++
	}
	var reason, detail string
	switch lacking := r.lacking(readings); {
	case failed != nil:
		reason, detail = failed.place+" failed", fmt.Sprintf("%s failed on %s: %v", failed.place, nameOf(it, &record), failed.err)
	case record.ID == "":
		reason, detail = "missing id", fmt.Sprintf("item %d has no id", max(it.position, 1))
	case lacking != "" && !it.gone:
		reason, detail = "missing "+lacking, fmt.Sprintf("%.80q lacks the required field %s", record.ID, lacking)
	default:
		return record, kept
	}
	outcome.problem(reason, "%s", detail)
	d.explainDrop(outcome, it, &record, detail)
	return record, dropped
}

func nameOf(it item, record *Record) string {
	if record.ID == "" {
		return fmt.Sprintf("item %d", max(it.position, 1))
	}
	return fmt.Sprintf("%.80q", record.ID)
}

func (outcome *RuleResult) noteRefusal(field string, refused *refusal) {
	if refused != nil {
		outcome.problem(field+": "+refused.err.Error(), "%s: %v", field, refused)
	}
}

// readFields reads the fields at these positions, in that order, into readings.
func (d *document) readFields(r *rule, order []int, it item, readings []reading) {
	for _, i := range order {
		f := &r.fields[i]
		got := d.firstOf(f, func(s *source) reading {
			if s.program != nil {
				return d.compute(r, f, s, readings)
			}
			return d.readAt(f, s, it.value)
		})
		if got.value == nil && got.failure == nil && it.preset != nil {
			found, origin := d.presetReading(it.preset, f)
			got.value, got.refusal, got.origin = found.value, cmp.Or(got.refusal, found.refusal), origin
			if d.Explain {
				got.steps = append(got.steps, stepOf("preset", origin, &found))
			}
		}
		readings[i] = got
	}
}

// assemble makes the record of an item's readings.
func (d *document) assemble(r *rule, it item, readings []reading) Record {
	record := Record{Rule: r.index, Type: r.Type, ID: d.identify(r, it, readings), Gone: it.gone}
	record.Fields = make(map[string]json.RawMessage, len(r.Fields))
	if d.Explain {
		record.Origins, record.Steps = map[string]string{}, map[string][]Step{}
	}
	for i := range r.fields {
		name, got := r.fields[i].Name, &readings[i]
		if d.Explain {
			record.Steps[name] = got.steps
		}
		if got.value == nil || i >= len(r.Fields) {
			continue
		}
		record.Fields[name] = got.value
		if got.assumed {
			record.Assumed = append(record.Assumed, name)
		}
		if d.Explain {
			record.Origins[name] = got.origin
		}
	}
	return record
}

// lacking returns the first required field that has no value.
func (r *rule) lacking(readings []reading) string {
	for i := range r.fields {
		if r.fields[i].Required && readings[i].value == nil {
			return r.fields[i].Name
		}
	}
	return ""
}

func (record *Record) size() (bytes int) {
	for name, value := range record.Fields {
		bytes += len(name) + len(value)
	}
	return bytes
}

// repeats remembers, by ID, the records that one rule has given on a page. It holds no values, since a feed has too many.
type repeats map[string]repeat

type repeat struct {
	checksum uint64
	// items counts those with the ID that have not been counted as a problem.
	items int
}

// isFirst reports whether a record's ID is new. If a repeat disagrees, the ID is disputed and all its items are counted.
func (seen *repeats) isFirst(r *rule, record *Record, outcome *RuleResult) bool {
	if r.each == nil && r.Preset == "" {
		return true
	}
	if *seen == nil {
		*seen = repeats{}
	}
	checksum := checksumOf(r, record)
	earlier, isRepeat := (*seen)[record.ID]
	if !isRepeat {
		earlier.checksum = checksum
	}
	earlier.items++
	if earlier.checksum != checksum || outcome.Disputed[record.ID] {
		if outcome.Disputed == nil {
			outcome.Disputed = map[string]bool{}
		}
		outcome.Disputed[record.ID] = true
		for ; earlier.items > 0; earlier.items-- {
			outcome.problem("conflicting id", "several items have the id %.80q and disagree", record.ID)
		}
	}
	(*seen)[record.ID] = earlier
	return !isRepeat
}

func checksumOf(r *rule, record *Record) uint64 {
	sum := fnv.New64a()
	for i := range r.Fields {
		sum.Write(record.Fields[r.Fields[i].Name])
		sum.Write([]byte{0})
	}
	if record.Gone {
		sum.Write([]byte{1})
	}
	return sum.Sum64()
}
