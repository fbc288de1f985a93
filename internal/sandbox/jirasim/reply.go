package jirasim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
)

type (
	object   = map[string]any
	htmlPage string // a body that is not JSON
)

// reply is the status and body of a response. A check that passes returns the zero value.
type reply struct {
	status int
	body   any
}

func (r reply) failed() bool { return r.status >= 300 }

func okay(body any) reply { return reply{http.StatusOK, body} }

var noContent = reply{status: http.StatusNoContent}

func (c *call) fail(status int, format string, args ...any) reply {
	return errorMessages(status, c.message(format, args...))
}

func errorMessages(status int, messages ...string) reply {
	return reply{status, object{"errorMessages": messages, "errors": object{}}}
}

func fieldErrors(errors object) reply {
	return reply{http.StatusBadRequest, object{"errorMessages": []string{}, "errors": errors}}
}

// decode reads the request's JSON, refusing unknown members as Jira does.
func (c *call) decode(into any) reply {
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return c.fail(400, "Invalid request payload. Refer to the REST API documentation and try again.")
	}
	return reply{}
}

// paged returns the page that startAt and maxResults ask for, with its items under the given JSON member.
func paged[T any](c *call, member string, all []T, usual, most int, render func(T) object) object {
	start, size := c.number("startAt", 0), c.opt.pageSize(min(c.number("maxResults", usual), most))
	rows := pageOf(all, start, size)
	body := object{"startAt": start, "maxResults": size, "total": len(all), member: each(rows, render)}
	if member == "values" && !c.opt.NoIsLast {
		body["isLast"] = start+len(rows) >= len(all)
	}
	return body
}

// pageOf returns at most size elements, from start on.
func pageOf[T any](all []T, start, size int) []T {
	rest := all[min(start, len(all)):]
	return rest[:min(size, len(rest))]
}

// each converts every element. It never returns nil, which JSON would encode as null.
func each[T, U any](in []T, convert func(T) U) []U {
	out := make([]U, len(in))
	for i, v := range in {
		out[i] = convert(v)
	}
	return out
}

// pick is the conditional operator. Both values are evaluated.
func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func orNull(s string) any { return pick[any](s == "", nil, s) }

func encode(v any) json.RawMessage {
	raw, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return raw
}

// asString returns a JSON string's text, and false for any other value.
func asString(raw json.RawMessage) (text string, ok bool) {
	ok = len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &text) == nil
	return text, ok
}

func isNull(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

// message formats an error message in the caller's language.
func (c *call) message(format string, args ...any) string {
	if !c.german {
		return fmt.Sprintf(format, args...)
	}
	if translated, ok := inGerman[format]; ok {
		return fmt.Sprintf(translated, args...)
	}
	return "Die Anfrage ist ungültig oder nicht erlaubt."
}

const (
	notOnScreen = "Field '%s' cannot be set. It is not on the appropriate screen, or unknown."
	required    = "%s is required."
	tooLong     = "The entered text is too long. It exceeds the allowed limit of 32,767 characters."
	removed     = "The requested API has been removed. Please migrate to the /rest/api/3/search/jql API. See CHANGE-2046."
)

var inGerman = map[string]string{
	"To Do": "Zu erledigen", "In Progress": "In Arbeit", "Done": "Fertig", "Won't Do": "Wird nicht umgesetzt",
	"Duplicate": "Duplikat", "Cannot Reproduce": "Nicht reproduzierbar", "Bug": "Fehler", "Task": "Aufgabe",
	"Highest": "Höchste", "High": "Hoch", "Medium": "Mittel", "Low": "Niedrig", "Lowest": "Niedrigste",
	"Close": "Schließen", "Reopen": "Erneut öffnen", "Start work": "Arbeit beginnen",

	notOnScreen: "Das Feld '%s' kann nicht festgelegt werden. Es ist nicht in der Bildschirmmaske oder unbekannt.",
	required:    "%s ist erforderlich.",
	tooLong:     "Der eingegebene Text ist zu lang. Er überschreitet das Limit von 32.767 Zeichen.",
	removed:     "Die angeforderte API wurde entfernt. Verwenden Sie /rest/api/3/search/jql. Siehe CHANGE-2046.",

	"The priority selected is invalid.":                             "Die ausgewählte Priorität ist ungültig.",
	"The label '%s' contains spaces which is invalid.":              "Das Stichwort '%s' enthält Leerzeichen und ist ungültig.",
	"Summary can't exceed 255 characters.":                          "Die Zusammenfassung darf höchstens 255 Zeichen lang sein.",
	"Transition id '%s' is not valid for this issue.":               "Die Übergangs-ID '%s' ist für diesen Vorgang ungültig.",
	"Issue does not exist or you do not have permission to see it.": "Der Vorgang existiert nicht, oder Sie dürfen ihn nicht sehen.",
}
