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
