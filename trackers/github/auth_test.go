package github

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/trackers"
)

const appLogin = "findings[bot]"

func generateKey() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
}

var firstKey, secondKey = sync.OnceValue(generateKey), sync.OnceValue(generateKey)

// registerApp makes key the App's only key, and returns it as PEM.
func (w *world) registerApp(key *rsa.PrivateKey) string {
	w.sim.RegisterApp(githubsim.App{ID: 7, InstallationID: 8, Slug: "findings", Key: &key.PublicKey})
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

// useApp connects as an App, and returns its key file's content.
func (w *world) useApp() *string {
	file := w.registerApp(firstKey())
	w.tracker = w.open(&settings{AppID: 7, InstallationID: 8, PrivateKey: func() (string, error) { return file, nil }}, w.memory)
	return &file
}

func TestAppKnowsItsAccountAlthoughUserIs403(t *testing.T) {
	for _, lookupFails := range []bool{false, true} {
		simulate(t, githubsim.Options{BotLookupFails: lookupFails}, func(w *world) {
			w.useApp()
			report := w.check(trackers.Probe{})
			author := w.create(1).Author
			if self := report.Account; self.Login != appLogin || author.Login != appLogin || (self.ID == author.ID) == lookupFails || !report.Expires.IsZero() {
				w.Errorf("report = %+v, author = %+v", report, author)
			}
		})
	}
}

func TestAppTokenIsRenewedBeforeItExpiresAndAfterA401(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.useApp()
		w.create(1)
		w.create(2)
		w.wantRequests("a token and two creates", 3)
		time.Sleep(58 * time.Minute)
		w.create(3)
		w.wantRequests("a token and a create", 2)
		w.sim.RevokeToken(appLogin)
		w.create(4)
		w.wantRequests("a 401, a token and a create", 3)
		if got := len(w.sim.Tickets()); got != 4 {
			w.Errorf("%d tickets; want 4", got)
		}
	})
}

func TestFailureToGetAnAppTokenIsNeverAnUnknownWrite(t *testing.T) {
	for _, fault := range []sandbox.Fault{sandbox.Drop, githubsim.HTMLError(http.StatusBadGateway), sandbox.Answer(http.StatusCreated, "null")} {
		simulate(t, githubsim.Options{}, func(w *world) {
			w.useApp()
			w.once(fault)
			w.wantError(w.tryCreate(draft(1)).Err, trackers.Transient, "get a token")
		})
	}
}

func TestRotatedAppKeyIsPickedUp(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		file := w.useApp()
		w.create(1)
		rotated := w.registerApp(secondKey())
		w.sim.RevokeToken(appLogin)
		if !w.wantError(w.tryCreate(draft(2)).Err, trackers.Refused, "private_key").Credential {
			w.Error("a withdrawn key is not blamed on the credential")
		}
		*file = "half a key"
		w.wantError(w.tryCreate(draft(2)).Err, trackers.Refused, "not an RSA private key")
		*file = strings.ReplaceAll(rotated, "\n", `\n`)
		w.create(2)
	})
}

func TestInstallationTokenGivenAsTokenIsExplained(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.useApp()
		w.create(1)
		granted := w.tracker.(*tracker).credential.token
		_, err := w.open(&settings{Token: secret(granted)}, memory{}).Check(w.Context(), trackers.Probe{})
		w.wantError(err, trackers.Refused, "app_id")
	})
}

func TestAccountIsRememberedUntilTheTokenChanges(t *testing.T) {
	expiry := time.Date(2000, time.March, 1, 12, 0, 0, 0, time.UTC)
	simulate(t, githubsim.Options{TokenExpiry: expiry}, func(w *world) {
		token, unreadable := sandbox.Token(sandbox.Bot), error(nil)
		w.tracker = w.open(&settings{Token: func() (string, error) { return token, unreadable }}, w.memory)
		if report := w.check(trackers.Probe{}); report.Account.Login != sandbox.Bot || !report.Expires.Equal(expiry) {
			w.Errorf("report = %+v; want %s until %v", report, sandbox.Bot, expiry)
		}
		w.wantRequests("a remembered account", 0)
		if strings.Contains(fmt.Sprint(w.memory), token) {
			w.Error("the token is in the state")
		}

		w.sim.Set(func(o *githubsim.Options) { o.TokenExpiry = time.Time{} })
		token = sandbox.Token("successor")
		if report := w.check(trackers.Probe{}); report.Account.Login != "successor" || !report.Expires.IsZero() {
			w.Errorf("report after a rotation = %+v", report)
		}

		w.gate.Take()
		token = "\n"
		w.wantError(w.tryFeed(time.Time{}, "").Err, trackers.Refused, "token is empty")
		unreadable = errors.New("no such file")
		w.wantError(w.tryFeed(time.Time{}, "").Err, trackers.Refused, "token_file")
		w.wantRequests("having no token", 0)
	})
}

func TestDeadTokenIsNeitherAnEmptyListNorAGoneTicket(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		ticket := w.create(1)
		w.sim.SetVisibility(shop, "public")
		w.sim.RevokeToken(sandbox.Bot)
		for _, err := range []error{w.tryFeed(time.Time{}, "").Err, w.tryGet(ticket).Err} {
			if !w.wantError(err, trackers.Refused, "does not accept the token").Credential {
				w.Error("the error does not blame the credential")
			}
		}
	})
}
