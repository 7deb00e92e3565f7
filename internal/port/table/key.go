package table

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"strings"
)

// maxPart keeps a key readable, and well inside DynamoDB's limits.
const maxPart = 400

// Join makes a key from parts. A "#" inside a part is escaped, so that different parts never make the same key.
func Join(parts ...string) string {
	var key strings.Builder
	for i, part := range parts {
		if i > 0 {
			key.WriteByte('#')
		}
		key.WriteString(Shorten(strings.ReplaceAll(strings.ReplaceAll(part, `\`, `\\`), "#", `\h`)))
	}
	return key.String()
}

// Shorten replaces the end of a long key part with a hash of the whole.
func Shorten(part string) string {
	if len(part) <= maxPart {
		return part
	}
	sum := sha256.Sum256([]byte(part))
	return strings.ToValidUTF8(part[:maxPart], "") + "~" + base64.RawURLEncoding.EncodeToString(sum[:18])
}

// Digest is a short checksum of a list of texts.
func Digest(parts ...string) string {
	data := make([]byte, 0, 256)
	for _, part := range parts {
		data = append(binary.AppendUvarint(data, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.EncodeToString(sum[:8])
}
