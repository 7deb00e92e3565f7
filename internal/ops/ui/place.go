package ui

import (
	"encoding/base64"
	"encoding/json"
)

// encodePlace spells a place in a list for a URL.
func encodePlace(place any) string {
	data, _ := json.Marshal(place) // A place is a struct of strings.
	return base64.RawURLEncoding.EncodeToString(data)
}

// decodePlace reads what encodePlace wrote. Empty text leaves the place as it is.
func decodePlace(text string, place any) error {
	if text == "" {
		return nil
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(data, place) != nil {
		return errPlace
	}
	return nil
}
