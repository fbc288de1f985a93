package cmd

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/examples/adapter/folder"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/starter"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/github"
	"github.com/findingsync/findingsync/trackers/jira"
	"github.com/spf13/cobra"
)

// interview runs init as on a terminal, and returns the config's path and all that was shown.
func interview(ctx context.Context, t *testing.T, typed io.Reader, adapters ...trackers.Adapter) (path, shown string, err error) {
	var out strings.Builder
	a := &app{adapters: adapters, configFlag: filepath.Join(t.TempDir(), "config.yaml")}
	command := &cobra.Command{}
	command.SetOut(&out)
	command.SetContext(ctx)
	err = a.writeFirstConfig(command, &initForm{Answers: starter.Answers{AuthHeader: "X-API-Key"}}, &questions{ctx: ctx, in: bufio.NewReader(typed), out: &out})
	return a.configFlag, out.String(), err
}

func TestInitAsksUntilTheAnswersAreUsable(t *testing.T) {
	adapters := []trackers.Adapter{jira.Adapter(), github.Adapter()}
	typed := "\nhttps://pentest.test/\ntrello\n Jira \r\nhttps://jira.test\nbot@acme.test\nacme/shop\nsec\n"
	path, shown, err := interview(t.Context(), t, strings.NewReader(typed), adapters...)
	if err != nil || !strings.Contains(shown, "export JIRA_TOKEN=") || !strings.Contains(shown, "none of them") {
		t.Fatalf("%v\n%s", err, shown)
	}
	t.Setenv("PLATFORM_API_KEY", "a")
	t.Setenv("JIRA_TOKEN", "b")
	cfg, err := config.Load(path, adapters)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	if cfg.Platform.URL != "https://pentest.test/api/v1" || cfg.Trackers[0].URL != "https://jira.test" || !strings.Contains(string(text), "user: bot@acme.test") {
		t.Errorf("wrote:\n%s", text)
	}
}

func TestInitAsksForWhatAnotherModulesAdapterRequires(t *testing.T) {
	path, shown, err := interview(t.Context(), t, strings.NewReader("https://pentest.test\n\n/srv/my tickets\nsecurity\n"), folder.Adapter())
	text, _ := os.ReadFile(path)
	if err != nil || !strings.Contains(string(text), "root: \"/srv/my tickets\"\n    token: ${FOLDER_TOKEN}") {
		t.Errorf("%v\n%s\n%s", err, shown, text)
	}
}

func TestInitWritesNothingAfterAnInterruptOrTheEndOfInput(t *testing.T) {
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	silent, keyboard := io.Pipe()
	defer keyboard.Close()
	for ctx, typed := range map[context.Context]io.Reader{interrupted: silent, t.Context(): strings.NewReader("https://pentest.test\n")} {
		path, _, err := interview(ctx, t, typed, jira.Adapter(), github.Adapter())
		if _, statErr := os.Stat(path); err == nil || statErr == nil {
			t.Errorf("error %v, and the file: %v", err, statErr)
		}
	}
}
