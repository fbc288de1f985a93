package pages

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// browser is one tab of a headless Chromium, driven by the DevTools protocol over a pipe.
type browser struct {
	t       *testing.T
	in      *os.File
	out     *bufio.Reader
	session string
	calls   int
	// loaded says that a page has loaded since it was last cleared.
	loaded bool
	// complaints has what the pages logged, such as a breach of their policy.
	complaints []string
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("chromium is not installed")
	}
	// Chromium's children may still write to the profile as it exits, which t.TempDir would call a failure.
	profile, profileErr := os.MkdirTemp("", "findingsync-chromium")
	commands, in, inErr := os.Pipe()
	out, replies, outErr := os.Pipe()
	flags := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + profile, "--remote-debugging-pipe"}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	cmd := exec.CommandContext(ctx, "chromium", flags...)
	cmd.ExtraFiles = []*os.File{commands, replies}
	if err := errors.Join(profileErr, inErr, outErr, cmd.Start(), commands.Close(), replies.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer cancel()
		_ = errors.Join(in.Close(), cmd.Wait(), out.Close(), os.RemoveAll(profile)) // Chromium exits when its pipe is closed.
	})
	b := &browser{t: t, in: in, out: bufio.NewReader(out)}
	tab := b.call("Target.createTarget", object{"url": "about:blank"})["targetId"]
	b.session, _ = b.call("Target.attachToTarget", object{"targetId": tab, "flatten": true})["sessionId"].(string)
	b.call("Page.enable", nil)
	b.call("Log.enable", nil)
	b.call("Emulation.setFocusEmulationEnabled", object{"enabled": true})
	return b
}

type message struct {
	ID        int    `json:"id,omitempty"`
	SessionID string `json:"sessionId,omitempty"`
	Method    string `json:"method"`
	Params    object `json:"params,omitempty"`
	Result    object `json:"result,omitempty"`
	Error     object `json:"error,omitempty"`
}

func (b *browser) receive() (m message) {
	b.t.Helper()
	text, err := b.out.ReadString(0)
	if err == nil {
		err = json.Unmarshal([]byte(strings.TrimSuffix(text, "\x00")), &m)
	}
	if err != nil || m.Error != nil {
		b.t.Fatalf("chromium: %v: %s", err, text)
	}
	b.loaded = b.loaded || m.Method == "Page.loadEventFired"
	// A page with an error status is logged too.
	if m.Method == "Log.entryAdded" && !strings.Contains(text, "the server responded with a status") {
		b.complaints = append(b.complaints, text)
	}
	return m
}

func (b *browser) call(method string, params object) object {
	b.t.Helper()
	b.calls++
	text, _ := json.Marshal(message{ID: b.calls, SessionID: b.session, Method: method, Params: params})
	if _, err := b.in.Write(append(text, 0)); err != nil {
		b.t.Fatal(err)
	}
	for {
		if m := b.receive(); m.ID == b.calls {
			return m.Result
		}
	}
}

// load waits for the page that an action leads to.
func (b *browser) load(action func()) {
	b.t.Helper()
	b.loaded = false
	for action(); !b.loaded; {
		b.receive()
	}
}

func (b *browser) open(url string) { b.load(func() { b.call("Page.navigate", object{"url": url}) }) }

// eval returns the value of a JavaScript expression, as text.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	reply := b.call("Runtime.evaluate", object{"expression": "String(" + expression + ")"})
	text, ok := reply["result"].(object)["value"].(string)
	if !ok {
		b.t.Fatalf("%s: %v", expression, reply)
	}
	return text
}

func (b *browser) press(key string) {
	event := map[string]object{"Tab": {"windowsVirtualKeyCode": 9}, "Enter": {"windowsVirtualKeyCode": 13, "text": "\r"}}[key]
	event["type"], event["key"] = "keyDown", key
	b.call("Input.dispatchKeyEvent", event)
}

func (b *browser) setWidth(pixels int) {
	b.call("Emulation.setDeviceMetricsOverride", object{"width": pixels, "height": 800, "deviceScaleFactor": 1, "mobile": false})
}
