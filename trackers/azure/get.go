package azure

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// pageSize is the most work items, updates or comments that one reply has.
const pageSize = 200

// Get implements [trackers.Tracker].
func (t *tracker) Get(ctx context.Context, refs []trackers.Ref) ([]trackers.Result, error) {
	items, err := t.itemsOf(ctx, refs)
	if err == nil && slices.ContainsFunc(refs, func(ref trackers.Ref) bool { return items[idOf(ref)] == nil }) {
		// To someone who is not signed in, a work item is missing too.
		err = t.authenticate(ctx)
	}
	if err != nil {
		return nil, err
	}
	return rest.ResultEach(ctx, refs, func(ctx context.Context, ref trackers.Ref) (trackers.Result, error) {
		item := items[idOf(ref)]
		if item == nil {
			return trackers.Result{Gone: true}, nil
		}
		ticket, err := t.withEvents(ctx, *item)
		return trackers.Result{Ticket: ticket}, err
	}), nil
}

// ListVersions implements [trackers.VersionLister]. It reads no history, and no type that it lacks:
// where that makes a ticket's state wrong, the engine passes the ticket to Get.
func (t *tracker) ListVersions(ctx context.Context, refs []trackers.Ref) (tickets []trackers.Ticket, err error) {
	items, err := t.itemsOf(ctx, refs)
	if err != nil {
		return nil, err
	}
	for _, ref := range refs {
		item := items[idOf(ref)]
		if item == nil || !item.wellFormed() {
			continue
		}
		p, err := t.catalog.project(ctx, trackers.Place{Name: item.Fields.Project})
		if err != nil {
			return nil, err
		}
		state := withoutHistory(*item, t.catalog.lastRead(p, item.Fields.Type)).state
		tickets = append(tickets, trackers.Ticket{ID: item.id(), Key: item.key(), Place: p.place(), Version: item.version(), State: state})
	}
	return tickets, nil
}

func (t *tracker) itemsOf(ctx context.Context, refs []trackers.Ref) (map[int64]*workItem, error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	var ids []int64
	for _, ref := range refs {
		if id := idOf(ref); id != 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	items := map[int64]*workItem{}
	return items, t.eachItem(ctx, slices.Compact(ids), pageSize, func(item workItem) error {
		items[item.ID] = &item
		return nil
	})
}

// eachItem visits those of some work items that exist, wherever they are, reading so many at a time.
func (t *tracker) eachItem(ctx context.Context, ids []int64, size int, visit func(workItem) error) error {
	const op = "read work items"
	for chunk := range slices.Chunk(ids, size) {
		var reply list[*workItem]
		body := map[string]any{"ids": chunk, "errorPolicy": "omit"}
		_, err := t.call(ctx, request{op: op, method: http.MethodPost, path: "/_apis/wit/workitemsbatch", body: body, onlyReads: true}, &reply)
		switch {
		case rest.IsTooLarge(err) && len(chunk) > 1:
			reply.Value, err = nil, t.eachItem(ctx, chunk, (len(chunk)+3)/4, visit)
		case err == nil && (reply.Value == nil || slices.ContainsFunc(reply.Value, func(item *workItem) bool { return item != nil && item.ID == 0 })):
			err = t.NotTheAPI(op, false) // It could be any of them, which would then pass for deleted.
		}
		for _, item := range reply.Value {
			if item != nil && err == nil {
				err = visit(*item)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// typedItem is a work item with its project and its type.
type typedItem struct {
	workItem
	project project
	kind    *itemType
}

// read reads the work item that is about to be written to.
func (t *tracker) read(ctx context.Context, ref trackers.Ref) (typedItem, error) {
	var item workItem
	if _, err := t.call(ctx, request{op: "read " + ref.Key, path: workItem{ID: idOf(ref)}.path()}, &item); err != nil {
		return typedItem{}, err
	}
	return t.withType(ctx, item)
}

func (t *tracker) withType(ctx context.Context, item workItem) (typedItem, error) {
	if !item.wellFormed() {
		return typedItem{}, t.NotTheAPI("read work item "+item.id(), false)
	}
	p, kind, err := t.catalog.projectAndType(ctx, item)
	return typedItem{item, p, kind}, err
}

// withEvents returns a ticket as it was at a work item's revision. What happened
// since is left for the next read, so that no event can overtake an earlier one.
func (t *tracker) withEvents(ctx context.Context, found workItem) (trackers.Ticket, error) {
	item, err := t.withType(ctx, found)
	if err != nil {
		return trackers.Ticket{}, err
	}
	events, err := t.comments(ctx, item.workItem, item.project)
	if err != nil {
		return trackers.Ticket{}, err
	}
	h, superseded, err := t.history(ctx, item)
	if err != nil {
		return trackers.Ticket{}, err
	}
	ticket := t.show(item, h.state)
	events = slices.DeleteFunc(events, func(e trackers.Event) bool { return superseded.After(h.at) && !e.At.Before(superseded) })
	ticket.Events = append(events, h.events...)
	slices.SortStableFunc(ticket.Events, func(a, b trackers.Event) int { return a.At.Compare(b.At) })
	return ticket, nil
}

// withoutEvents returns a ticket after a write. Only for one that is not open does that take a request.
func (t *tracker) withoutEvents(ctx context.Context, item typedItem) (trackers.Ticket, error) {
	if item.kind.category(item.Fields.State).isOpen() {
		return t.show(item, trackers.Open), nil
	}
	h, _, err := t.history(ctx, item)
	if err != nil {
		return trackers.Ticket{}, trackers.Unconfirmed("change "+item.key(), err)
	}
	return t.show(item, h.state), nil
}

// show returns a ticket for the engine, and notes the values that the engine thus knows.
func (t *tracker) show(item typedItem, state trackers.State) trackers.Ticket {
	ticket := item.ticket()
	ticket.State, ticket.URL = state, t.root+"/"+url.PathEscape(item.Fields.Project)+"/_workitems/edit/"+item.id()
	t.shown.note(ticket)
	return ticket
}

// history reads a work item's updates up to its revision. It also returns the time of a later one, if it has seen any.
func (t *tracker) history(ctx context.Context, item typedItem) (h history, superseded time.Time, err error) {
	if item.Rev == 1 && item.Fields.Comments == 0 {
		return withoutHistory(item.workItem, item.kind), superseded, nil
	}
	op := "read the history of " + item.key()
	var updates []update
	for reached := 0; reached < item.Rev && len(updates) < maxPages*pageSize; {
		var page list[update]
		query := url.Values{"$top": {strconv.Itoa(pageSize)}, "$skip": {strconv.Itoa(len(updates))}}
		if _, err := t.call(ctx, request{op: op, path: item.path() + "/updates", query: query}, &page); err != nil {
			return h, superseded, err
		}
		if len(page.Value) == 0 {
			break
		}
		updates, reached = append(updates, page.Value...), page.Value[len(page.Value)-1].Rev
	}
	if later := slices.IndexFunc(updates, func(u update) bool { return u.Rev > item.Rev }); later >= 0 {
		updates, superseded = updates[:later], updates[later].Fields.Changed.New.Time
	}
	for _, u := range updates {
		if _, err := t.catalog.itemType(ctx, item.project, u.Fields.Type.or("")); err != nil {
			return h, superseded, err
		}
	}
	h = replay(item.workItem, updates, func(name string) *itemType { return t.catalog.lastRead(item.project, name) })
	if h.category.isOpen() != item.kind.category(item.Fields.State).isOpen() {
		err = &trackers.Error{Kind: trackers.Transient, Op: op, Detail: "it does not yet lead to the work item's state"}
	}
	return h, superseded, err
}
