package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/textfile"
	"golang.org/x/text/encoding/unicode"
)

const maxBody = 64 << 10

// readStrings reads a JSON object of strings into members, whatever the Content-Type, since `curl -d` calls
// everything a form. It refuses an unknown or repeated member, which would otherwise be lost in silence.
// remedy shows a good body.
func readStrings(body io.Reader, members map[string]*string, remedy string) error {
	data, err := io.ReadAll(body)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	} else if err != nil {
		return badRequest("the body did not arrive whole", "try again")
	}
	text := textfile.Decode(data, unicode.UTF8)
	in := json.NewDecoder(strings.NewReader(text))
	if first, _ := in.Token(); first != json.Delim('{') || !json.Valid([]byte(text)) {
		return badRequest("the body is not one JSON object", remedy)
	}
	seen := map[string]bool{}
	for in.More() {
		key, _ := in.Token() // The text is valid, so this is a member's name.
		name, _ := key.(string)
		switch {
		case members[name] == nil:
			return badRequest(fmt.Sprintf("the member %.40q is not known", name), "use only "+strings.Join(slices.Sorted(maps.Keys(members)), " and "))
		case seen[name]:
			return badRequest(fmt.Sprintf("the member %q is there twice", name), remedy)
		case in.Decode(members[name]) != nil:
			return badRequest(fmt.Sprintf("the member %q is not a string", name), remedy)
		}
		seen[name] = true
	}
	return nil
}
