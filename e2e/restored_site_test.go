package e2e

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/giteaserver"
)

func TestAnotherGiteaAtTheSameAddressIsLeftAloneUntilRefile(t *testing.T) {
	w := newWorld(t, gitea)
	finding, _ := w.addAndFile("Injection")

	// On the new server, another repository has our repository's id, and a stranger's issue has our issue's.
	old, site := w.Desk.(*giteaserver.Server), giteaserver.Start(t)
	site.AddPlace(w.other)
	site.AddPlace(w.place)
	var strangers []string
	for _, place := range []string{w.other, w.place} {
		key := site.File(sandbox.Engineer, place, "Printer", "It is jammed.")
		site.Close(sandbox.Engineer, key, sandbox.Fixed)
		strangers = append(strangers, key)
	}
	target, _ := url.Parse(site.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	always(w.gate, func(out http.ResponseWriter, r *http.Request, _ http.Handler) { proxy.ServeHTTP(out, r) })
	w.Desk, w.keys = site, strings.Replace(w.keys, old.Token(sandbox.Bot), site.Token(sandbox.Bot), 1)

	w.add("Traversal")
	w.writes()
	w.run(1, "once", "--full")
	if n := w.writes(); n > 0 {
		t.Errorf("%d writes", n)
	}
	wantContains(t, w.run(0, "status", "--json"), "ticket_unreachable", "refile --route")

	w.run(0, "refile", "--route", "to-gitea")
	w.once()
	w.wantTickets(4)
	if got := w.ticketOf(t, finding); got.Place != w.place {
		t.Errorf("the finding is now on %s", got.Key)
	}
	for _, key := range strangers {
		w.wantComments(key)
	}
	w.retests(0)
	w.wantAttention()
}
