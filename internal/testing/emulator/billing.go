package emulator

import "strings"

// wireItem is an item in DynamoDB's own JSON. It is nil where there is no item.
type wireItem map[string]wireValue

type wireValue struct {
	S *string     `json:",omitempty"`
	N *string     `json:",omitempty"`
	B []byte      `json:",omitempty"`
	L []wireValue `json:",omitempty"`
	M wireItem    `json:",omitempty"`
}

func (item wireItem) size() int {
	size := 0
	for name, value := range item {
		size += len(name) + value.size()
	}
	return size
}

func (v wireValue) size() int {
	switch {
	case v.S != nil:
		return len(*v.S)
	case v.N != nil:
		return numberSize(*v.N)
	case v.B != nil:
		return len(v.B)
	case v.M != nil:
		return 3 + len(v.M) + v.M.size()
	case v.L != nil:
		size := 3 + len(v.L)
		for _, element := range v.L {
			size += element.size()
		}
		return size
	default:
		return 1 // A boolean or a null.
	}
}

// numberSize is a byte for every two significant digits, and one more.
func numberSize(number string) int {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	digits := strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
	return (len(digits)+1)/2 + 1
}

// writeUnits bills the larger of the item before and after, by the kilobyte.
func writeUnits(before, after wireItem) int64 {
	return int64(max(before.size(), after.size(), 1)+1023) / 1024
}

// indexUnits bills the entry that leaves the due index and the one that enters it.
func indexUnits(before, after wireItem) int64 {
	left, entered := before.dueEntry(), after.dueEntry()
	var units int64
	for _, entry := range []wireItem{left, entered} {
		if entry != nil {
			units += writeUnits(entry, nil)
		}
	}
	if left != nil && entered != nil && *left["stripe"].S == *entered["stripe"].S && *left["slot"].S == *entered["slot"].S {
		return 0
	}
	return units
}

func (item wireItem) dueEntry() wireItem {
	if item["stripe"].S == nil || item["slot"].S == nil {
		return nil
	}
	return wireItem{"pk": item["pk"], "sk": item["sk"], "stripe": item["stripe"], "slot": item["slot"]}
}

// readUnits bills items that are read together by 4 KB, and an eventual read at half.
func readUnits(consistent bool, items ...wireItem) float64 {
	size := 0
	for _, item := range items {
		size += item.size()
	}
	units := float64((max(size, 1) + 4095) / 4096)
	if !consistent {
		return units / 2
	}
	return units
}
