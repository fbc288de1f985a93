package cmd

import (
	"os"
	"strings"

	"github.com/findingsync/findingsync/internal/api"
	"github.com/spf13/cobra"
)

// tokenVariable is the only source of the token for --server. A flag would show it in the list of processes and in a pipeline's log.
const tokenVariable = "FINDINGSYNC_TOKEN"

// server is the flags that send a command to a daemon's API.
type server struct {
	command   *cobra.Command
	url       string
	allowHTTP bool
}

func serverFlags(command *cobra.Command) *server {
	s := &server{command: command}
	command.Flags().StringVar(&s.url, "server", "", "ask the daemon at this `URL`, with the token in $"+tokenVariable+"; needs no config")
	command.Flags().BoolVar(&s.allowHTTP, "allow-http", false, "let --server send the token over plain http to another host")
	return s
}

// client returns nil without --server. Any error is a usage error.
func (s *server) client() (*api.Client, error) {
	if !s.command.Flags().Changed("server") {
		if s.allowHTTP {
			return nil, usageError("--allow-http goes with --server")
		}
		return nil, nil
	}
	token := strings.TrimSpace(os.Getenv(tokenVariable))
	if token == "" {
		return nil, usageError("--server needs a token; set %s to one of the daemon's web.tokens", tokenVariable)
	}
	client, err := api.NewClient(s.url, token, s.allowHTTP)
	if err != nil {
		return nil, usageError("--server: %w", err)
	}
	return client, nil
}
