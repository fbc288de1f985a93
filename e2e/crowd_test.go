package e2e

import (
	"io"
	"net"
	"net/http"
	"os"
	"testing"
	"time"
)

func TestCallersWhoStallShutNobodyOut(t *testing.T) {
	const get = "GET /metrics HTTP/1.1\r\nHost: localhost\r\n"
	for _, c := range []struct{ name, network, sent string }{
		{"a body is announced and never sent", "tcp", "POST /healthz HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n"},
		{"a chunk never comes", "tcp", get + "Transfer-Encoding: chunked\r\n\r\n"},
		{"the headers never end", "tcp", get},
		{"the connection is idle after a request", "tcp", "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"},
		{"nothing is sent", "tcp", ""},
		{"a command never ends", "unix", `{"op":`},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := gitHubWorld(t)
			w.extra = listening + seldom
			// The daemon gets fewer file descriptors than there will be callers.
			cmd := w.command("run", "--log-level", "debug")
			cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -n 128 && exec "$@"`, "sh"}, cmd.Args...)
			run := startProcess(t, cmd)
			run.logged("cycle", 1)
			site := run.logged("listening", 1)["address"].(string)

			address := site
			if c.network == "unix" {
				address = shortPath(t, w.dir) + "/state.db.sock"
			}
			for range 300 {
				conn, err := net.Dial(c.network, address)
				if err != nil {
					t.Fatal(err)
				}
				defer conn.Close()
				_, _ = io.WriteString(conn, c.sent) // the daemon may have closed it already
			}

			// The limit is below every time limit of the daemon, so that the callers are still there.
			reply, err := (&http.Client{Timeout: 9 * time.Second}).Get("http://" + site + "/healthz")
			if err != nil {
				t.Fatal(err)
			}
			_ = reply.Body.Close()
			w.addAndFile("Injection")
			if status := w.status(); reply.StatusCode != http.StatusOK || !status.Healthy || status.Tickets != 1 {
				t.Errorf("%s, %+v", reply.Status, status)
			}
			run.terminate()
		})
	}
}

// shortPath returns another path to a folder, short enough for a socket's address.
func shortPath(t *testing.T, folder string) string {
	t.Helper()
	private, err := os.MkdirTemp("/tmp", "findingsync")
	if err == nil {
		t.Cleanup(func() { _ = os.RemoveAll(private) })
		err = os.Symlink(folder, private+"/s")
	}
	if err != nil {
		t.Fatal(err)
	}
	return private + "/s"
}
