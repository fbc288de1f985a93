package e2e

import (
	"net/http"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
)

func TestAzureSignInPageIsARejectedCredential(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.addAndFile("Injection")
		for _, answer := range []azuresim.BadToken{azuresim.SignInPage, azuresim.SignInRedirect} {
			w.Desk.(*azuresim.Server).Set(func(o *azuresim.Options) { o.BadToken = answer })
			w.gate.Inject(func(r *http.Request) sandbox.Fault {
				r.SetBasicAuth("", "revoked")
				return nil
			})
			w.run(1, "once", "--full")
			wantContains(t, w.try("status", "--json").stdout, `"credential_rejected": true`, "Work Items (Read")
			w.wantAttention()
			w.gate.Inject(nil)
			w.fullCycle()
			w.wantAttention()
		}
		w.wantTickets(1)
	}, azure)
}

func TestAzurePublicProjectNeedsAllowPublic(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.Desk.(*azuresim.Server).SetVisibility(w.place, "public")
		w.add("Injection")
		wantContains(t, w.run(1, "check"), "allow_public")
		w.run(1, "once")
		w.wantTickets(0)
		w.routeKeys = ", allow_public: true"
		w.fullCycle()
		w.wantTickets(1)
	}, azure)
}

func TestCheckWarnsOfAMisspeltApprover(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		wantAbsent(t, "check", w.run(0, "check"), "approvers")
		w.routeKeys = ", approvers: [aprover" + azuresim.Domain + "]"
		wantContains(t, w.run(0, "check"), `approvers: "aprover`+azuresim.Domain+`" is`)
		w.wantTickets(0)
	}, azure, gitLab)
}
