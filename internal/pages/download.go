package pages

import (
	"net/http"

	"github.com/findingsync/findingsync/internal/sheet"
)

// download sends what `list --csv` prints. It streams, so that a long list takes no more memory than a short one.
func (s Site) download(w http.ResponseWriter, r *http.Request) {
	file := &attachment{w: w}
	rows := sheet.Bugs.NewWriter(file)
	q, _, err := bugQuery(r)
	if err == nil {
		_, err = s.Source.Bugs(q, rows.Write)
	}
	if err == nil {
		err = rows.Flush()
	}
	switch {
	case err == nil:
	case file.begun:
		panic(http.ErrAbortHandler) // The browser then reports a failed download, and does not keep half a list as the whole.
	default:
		s.refuse(w, r, bugsTab, err)
	}
}

// attachment makes a reply a download at its first byte. Until then the reply can still be a page.
type attachment struct {
	w     http.ResponseWriter
	begun bool
}

func (a *attachment) Write(data []byte) (int, error) {
	if !a.begun {
		a.begun = true
		a.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		a.w.Header().Set("Content-Disposition", `attachment; filename="bugs.csv"`)
	}
	return a.w.Write(data)
}
