package crawl

import "strings"

// idEscaper keeps ("a|b", "c") apart from ("a", "b|c").
var idEscaper = strings.NewReplacer(`\`, `\\`, `|`, `\|`)

// JoinID makes a record's ID of the values of its rule's id fields.
func JoinID(parts []string) string {
	if len(parts) == 1 {
		return parts[0]
	}
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = idEscaper.Replace(part)
	}
	return strings.Join(escaped, "|")
}

// SplitID undoes JoinID for an ID of several fields.
func SplitID(id string) (parts []string) {
	var part []byte
	for i := 0; i < len(id); i++ {
		switch {
		case id[i] == '|':
			parts, part = append(parts, string(part)), nil
		case id[i] == '\\' && i+1 < len(id):
			i++
			part = append(part, id[i])
		default:
			part = append(part, id[i])
		}
	}
	return append(parts, string(part))
}
