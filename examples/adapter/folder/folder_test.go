package folder

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/trackertest"
)

func TestContract(t *testing.T) { trackertest.Run(t, fixture) }

func fixture(t *testing.T) trackertest.Fixture {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root := t.TempDir()
	must(os.Mkdir(filepath.Join(root, "security"), 0o700))
	must(os.WriteFile(filepath.Join(root, "token"), []byte("right\n"), 0o600))
	open := func(token string) (trackers.Tracker, trackers.Traits) {
		opened, traits, err := Adapter().Open(trackers.Connection{
			URL: "http://localhost", Settings: &settings{Root: root, Token: func() (string, error) { return token, nil }},
		})
		must(err)
		return opened, traits
	}
	right, traits := open("right")
	wrong, _ := open("wrong")

	files, sam := right.(*tracker), trackers.Actor{ID: "sam", Login: "sam"}
	change := func(key string, how func(*record)) {
		_, err := files.update(key, how)
		must(err)
	}
	return trackertest.Fixture{
		Tracker: right, Traits: traits, WrongCredential: wrong,
		Destination: trackers.Destination{Name: "security"}, Missing: "missing", Person: sam.Login,
		File: func(title, body string) string {
			r := record{Author: sam, Values: map[trackers.Field]string{trackers.Title: title, trackers.Body: body}}
			must(files.add("security", &r))
			return r.Key
		},
		Close:  func(key string, as trackers.State) { change(key, func(r *record) { r.setState(sam, as) }) },
		Reopen: func(key string) { change(key, func(r *record) { r.setState(sam, trackers.Open) }) },
		Comment: func(key, text string) (id string) {
			change(key, func(r *record) { id = r.comment(sam, "", text) })
			return id
		},
		EditComment: func(key, id, text string) {
			change(key, func(r *record) {
				event := &r.Events[slices.IndexFunc(r.Events, func(e trackers.Event) bool { return e.ID == id })]
				r.Comments[id], event.Text, event.Edited = text, text, true
			})
		},
		SetTitle:    func(key, title string) { change(key, func(r *record) { r.Values[trackers.Title] = title }) },
		AppendBody:  func(key, text string) { change(key, func(r *record) { r.Values[trackers.Body] += "\n\n" + text }) },
		AddLabel:    func(key, label string) { change(key, func(r *record) { r.setLabel(sam, label, true) }) },
		RemoveLabel: func(key, label string) { change(key, func(r *record) { r.setLabel(sam, label, false) }) },
		Delete:      func(key string) { must(os.Remove(files.path(key))) },
	}
}
