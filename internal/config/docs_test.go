package config

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/testcert"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/azure"
	"github.com/findingsync/findingsync/trackers/gitea"
	"github.com/findingsync/findingsync/trackers/github"
	"github.com/findingsync/findingsync/trackers/gitlab"
	"github.com/findingsync/findingsync/trackers/jira"
)

var shipped = []trackers.Adapter{jira.Adapter(), github.Adapter(), gitea.Adapter(), gitlab.Adapter(), azure.Adapter()}

// keysOf lists the keys of structs, nested ones included.
func keysOf(targets ...any) []string {
	var keys []string
	for key, field := range fields(targets...) {
		keys = append(keys, key)
		if field.Kind() == reflect.Struct {
			keys = append(keys, keysOf(field.Addr().Interface())...)
		}
	}
	return keys
}

func readProjectFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEveryKeyIsDocumented(t *testing.T) {
	pages := map[string][]string{"configuration": {"not_before"}}
	for _, block := range []any{&fileKeys{}, &platformKeys{}, &trackerKeys{}, &ownKeys{}, &sharedKeys{}, &tokenKeys{}} {
		pages["configuration"] = append(pages["configuration"], keysOf(block)...)
	}
	pages["notifications"] = keysOf(&channelKeys{})
	pages["notifications"] = slices.DeleteFunc(pages["notifications"], keyOf(&matchKeys{}))
	for _, adapter := range shipped {
		pages[adapter.Type] = append(keysOf(adapter.NewSettings()), keysOf(newOptions(&Tracker{Adapter: adapter}))...)
	}
	for page, keys := range pages {
		t.Run(page, func(t *testing.T) {
			text := readProjectFile(t, "docs/"+page+".md")
			for _, key := range keys {
				if !regexp.MustCompile("(?m)[`.]" + key + "[`.:]|^[ #-]*" + key + ":").MatchString(text) {
					t.Errorf("docs/%s.md lacks the key %s", page, key)
				}
			}
		})
	}
}

func loadShipped(t *testing.T, text string) *Config {
	t.Helper()
	for _, name := range []string{"PLATFORM_API_KEY", "JIRA_TOKEN", "GITHUB_TOKEN"} {
		t.Setenv(name, "secret")
	}
	t.Setenv("SLACK_URL", "https://chat.example/hook")
	c, err := Load(write(t, text), shipped)
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, text)
	}
	return c
}

func TestExampleLoads(t *testing.T) {
	text := readProjectFile(t, "config.example.yaml")
	c := loadShipped(t, text)
	equal(t, []int{len(c.Trackers), len(c.Routes)}, []int{2, 3})
	place, err := c.Routes[1].Destination(subjectWith(map[string]string{"repo": "acme/shop"}))
	equal(t, []any{place, err}, []any{"acme/shop", nil})

	// What is commented out must work too.
	text = regexp.MustCompile(`(?m)^( *)# ( *[a-z_]+:( |$))`).ReplaceAllString(text, "$1$2")
	text = regexp.MustCompile(`/run/secrets/\w+`).ReplaceAllString(text, write(t, goodToken))
	cert, key := testcert.Write(t, t.TempDir(), time.Now().Add(time.Hour))
	text = strings.NewReplacer("/etc/findingsync/tls.crt", cert, "/etc/findingsync/tls.key", key).Replace(text)
	c = loadShipped(t, text)
	equal(t, []any{len(c.Trackers), c.Routes[2].Retest.Window.String()}, []any{5, "22:00-06:00 Europe/Berlin"})
}

func TestManualsExamplesLoad(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readProjectFile(t, "docs/configuration.md"), -1)
	whole := examples[0][1]
	remotes, _, _ := strings.Cut(whole, "routes:")
	loadShipped(t, whole)
	for _, example := range examples[1:] {
		if strings.Contains(example[1], "routes:") {
			loadShipped(t, remotes+example[1])
		} else {
			loadShipped(t, whole+example[1])
		}
	}
}
