package dynamo

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"trawl/internal/port/table"
)

// maxExponent keeps any mantissa of table.MaxDigits within DynamoDB's range.
const maxExponent = 80

type attributes = map[string]types.AttributeValue

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func textOf(value types.AttributeValue) string {
	if s, ok := value.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

func encodeKey(key table.Key) attributes {
	return attributes{table.AttrPK: text(key.PK), table.AttrSK: text(key.SK)}
}

func decodeKey(attrs attributes) table.Key {
	return table.Key{PK: textOf(attrs[table.AttrPK]), SK: textOf(attrs[table.AttrSK])}
}

func reserved(name string) bool {
	return slices.Contains([]string{table.AttrPK, table.AttrSK, table.AttrToken, table.AttrStripe, table.AttrSlot, table.AttrExpires}, name)
}

func encodeItem(item table.Item) (attributes, error) {
	var body map[string]any
	if len(item.Body) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(item.Body))
		decoder.UseNumber()
		if err := decoder.Decode(&body); err != nil {
			return nil, fmt.Errorf("the body of item %.80q %.80q is not a JSON object: %w", item.PK, item.SK, err)
		}
	}
	attrs := encodeKey(item.Key)
	for name, value := range body {
		if name == "" || reserved(name) {
			return nil, fmt.Errorf("the body of item %.80q %.80q may not have a member named %q", item.PK, item.SK, name)
		}
		attrs[name] = encodeValue(value, 1)
	}
	attrs[table.AttrToken] = text(item.Token)
	if item.Stripe != "" {
		attrs[table.AttrStripe], attrs[table.AttrSlot] = text(item.Stripe), text(item.Slot)
	}
	if item.Expires != 0 {
		attrs[table.AttrExpires] = &types.AttributeValueMemberN{Value: strconv.FormatInt(item.Expires, 10)}
	}
	return attrs, nil
}

// encodeValue keeps what no plain attribute can hold as JSON in a binary one.
func encodeValue(value any, depth int) types.AttributeValue {
	switch value := value.(type) {
	case nil:
		return &types.AttributeValueMemberNULL{Value: true}
	case string:
		return text(value)
	case bool:
		return &types.AttributeValueMemberBOOL{Value: value}
	case json.Number:
		if fitsNumber(string(value)) {
			return &types.AttributeValueMemberN{Value: string(value)}
		}
	case []any:
		if depth <= table.MaxDepth {
			list := make([]types.AttributeValue, len(value))
			for i, element := range value {
				list[i] = encodeValue(element, depth+1)
			}
			return &types.AttributeValueMemberL{Value: list}
		}
	case map[string]any:
		if _, unnamed := value[""]; !unnamed && depth <= table.MaxDepth {
			members := make(attributes, len(value))
			for name, member := range value {
				members[name] = encodeValue(member, depth+1)
			}
			return &types.AttributeValueMemberM{Value: members}
		}
	}
	// What was just decoded from JSON always encodes.
	raw, _ := marshal(value)
	return &types.AttributeValueMemberB{Value: raw}
}

func fitsNumber(number string) bool {
	mantissa, exponent, scaled := strings.Cut(strings.ToLower(number), "e")
	if power, err := strconv.Atoi(exponent); scaled && (err != nil || power > maxExponent || power < -maxExponent) {
		return false
	}
	return len(mantissa)-strings.Count(mantissa, "-")-strings.Count(mantissa, ".") <= table.MaxDigits
}

func decodeItem(attrs attributes) (table.Item, error) {
	item := table.Item{
		Key:    decodeKey(attrs),
		Token:  textOf(attrs[table.AttrToken]),
		Stripe: textOf(attrs[table.AttrStripe]),
		Slot:   textOf(attrs[table.AttrSlot]),
	}
	if expires, ok := attrs[table.AttrExpires].(*types.AttributeValueMemberN); ok {
		item.Expires, _ = strconv.ParseInt(expires.Value, 10, 64)
	}
	body := make(map[string]any, len(attrs))
	for name, value := range attrs {
		if !reserved(name) {
			body[name] = decodeValue(value)
		}
	}
	var err error
	item.Body, err = marshal(body)
	if err != nil || item.Token == "" {
		return item, fmt.Errorf("item %.80q %.80q was not written by trawl: delete it from the table", item.PK, item.SK)
	}
	return item, nil
}

func decodeValue(value types.AttributeValue) any {
	switch value := value.(type) {
	case *types.AttributeValueMemberS:
		return value.Value
	case *types.AttributeValueMemberN:
		return json.Number(value.Value)
	case *types.AttributeValueMemberBOOL:
		return value.Value
	case *types.AttributeValueMemberB:
		return json.RawMessage(value.Value)
	case *types.AttributeValueMemberL:
		list := make([]any, len(value.Value))
		for i, element := range value.Value {
			list[i] = decodeValue(element)
		}
		return list
	case *types.AttributeValueMemberM:
		members := make(map[string]any, len(value.Value))
		for name, member := range value.Value {
			members[name] = decodeValue(member)
		}
		return members
	default:
		return nil
	}
}

// marshal is json.Marshal without the escaping of HTML.
func marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
