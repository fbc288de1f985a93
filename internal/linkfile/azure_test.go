package linkfile

import (
	"strings"
	"testing"
)

func TestWorkItemsAreTickets(t *testing.T) {
	const page = "https://dev.azure.com/acme/Web%20Shop/_workitems/edit/7"
	for text, want := range map[string]string{
		"<1>,Web+Shop#7": "Web+Shop#7",
		"<1>,https://shop.example/item/5," + page:     page,
		"Finding,Note,Work item\n<1>,PR#3,Équipe#7":   "Équipe#7",
		`<1>;=HYPERLINK("` + page + `","Web+Shop#7")`: page,
		`<1>;=HYPERLINK("` + page + `","Web+Shop#8")`: "",
	} {
		rows, err := Read(strings.NewReader(ids.Replace(text)))
		if got := append(rows, Row{})[0].Ticket; got != want || (err != nil) != (want == "") {
			t.Errorf("%s: %v, %v", text, rows, err)
		}
	}
}

func TestAProjectsNameMayBeInAnyScript(t *testing.T) {
	for written, want := range map[string]string{
		"Pru\u0308fung#7": "Prüfung#7", // as macOS may spell it
		"सुरक्षा#7":       "सुरक्षा#7",
		"3D+Shop#7":       "3D+Shop#7",
		"Ana's+Shop!#7":   "Ana's+Shop!#7",
	} {
		rows, err := Read(strings.NewReader(ids.Replace("<1>," + written)))
		if err != nil || rows[0].Ticket != want {
			t.Errorf("link %s: %v, %v", written, rows, err)
		}
		pairs, err := ReadPairs(strings.NewReader(written + ",SEC-1"))
		if err != nil || pairs[0].From != want {
			t.Errorf("merge %s: %v, %v", written, pairs, err)
		}
	}
}
