package api

import (
	_ "embed"
	"encoding/json"
)

// document is the OpenAPI description of the routes. Tests hold every reply against it.
//
//go:embed openapi.json
var document []byte

func getDocument(call) (any, error) { return json.RawMessage(document), nil }
