package azure

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/azure/internal/richtext"
	"github.com/findingsync/findingsync/trackers/rest"
)

// commentsRequest returns a request for a work item's comments, which exist only in a preview of the API.
func (t *tracker) commentsRequest(op string, item workItem, p project) request {
	r := request{op: op, path: workPath(p.ID) + "/workItems/" + item.id() + "/comments", version: t.signedIn.version + "-preview.3", query: url.Values{}}
	if t.signedIn.version == versions[0] {
		r.version = t.signedIn.version + "-preview.4"
	}
	return r
}

// Comment implements [trackers.Tracker].
func (t *tracker) Comment(ctx context.Context, ref trackers.Ref, body trackers.Document, marker string) (trackers.Event, error) {
	if err := t.begin(ctx); err != nil {
		return trackers.Event{}, err
	}
	item, err := t.read(ctx, ref) // The address has its present project.
	if err != nil {
		return trackers.Event{}, err
	}
	for _, section := range body {
		if err := t.findMentioned(ctx, item.workItem, section); err != nil {
			return trackers.Event{}, err
		}
	}
	r := t.commentsRequest("comment on "+item.key(), item.workItem, item.project)
	r.method, r.body = http.MethodPost, map[string]string{"text": richtext.Join(marker, richtext.Render(body, t.people))}
	r.query.Set("format", "html")
	var posted comment
	if _, err := t.call(ctx, r, &posted); err != nil {
		return trackers.Event{}, err
	}
	if posted.id() == 0 {
		return trackers.Event{}, t.NotTheAPI(r.op, true)
	}
	return posted.event(item.workItem), nil
}

// comments reads all of a work item's comments, oldest first.
func (t *tracker) comments(ctx context.Context, item workItem, p project) (events []trackers.Event, err error) {
	if item.Fields.Comments == 0 {
		return nil, nil
	}
	r := t.commentsRequest("read the comments of "+item.key(), item, p)
	r.query.Set("order", "asc")
	for size, pages := pageSize, 0; pages < maxPages; pages++ {
		var page struct {
			Comments []comment `json:"comments"`
			Next     string    `json:"continuationToken"`
		}
		r.query.Set("$top", strconv.Itoa(size))
		_, err := t.call(ctx, r, &page)
		if rest.IsTooLarge(err) && size > 1 {
			size = (size + 3) / 4
			continue
		}
		if err != nil {
			return nil, err
		}
		if page.Comments == nil {
			break
		}
		for _, c := range page.Comments {
			if c.Created.IsZero() { // It keeps its place, with the time of what came before it.
				c.Created = item.Fields.Created
				if len(events) > 0 {
					c.Created.Time = events[len(events)-1].At
				}
			}
			if c.id() != 0 && !c.Deleted {
				events = append(events, c.event(item))
			}
		}
		if page.Next == "" {
			return events, nil
		}
		r.query.Set("continuationToken", page.Next)
	}
	return nil, t.NotTheAPI(r.op, false)
}
