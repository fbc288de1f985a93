package linkfile

import "testing"

func TestGitLabLinksAreTickets(t *testing.T) {
	for _, page := range []string{"https://gitlab.example/acme/web/shop/-/issues/7", "https://gitlab.example/acme/web/shop/-/work_items/7"} {
		if !isTicket(cell{text: page}) {
			t.Errorf("%s is not taken for a ticket", page)
		}
		for shown, elsewhere := range map[string]bool{"acme/web/shop#7": false, "acme/web/shop#70": true, "acme/web/cart#7": true} {
			if got := (cell{text: shown, link: page}).linksElsewhere(); got != elsewhere {
				t.Errorf("%s shown as %s leads elsewhere: %t", page, shown, got)
			}
		}
	}
}
