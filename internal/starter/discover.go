package starter

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
)

// discoverTimeout is short, because a first config is often written where the tracker cannot be reached.
const discoverTimeout = 5 * time.Second

// Discover returns the keys that the adapter can learn from its server without a credential.
// It asks nothing for answers that [Make] refuses.
func Discover(ctx context.Context, a Answers) (found []Key, err error) {
	if a.Adapter.Discover == nil {
		return nil, nil
	}
	cfg, _, err := a.load()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, discoverTimeout)
	defer cancel()
	tracker := cfg.Trackers[0]
	values, err := a.Adapter.Discover(ctx, trackers.Connection{
		URL: tracker.URL, Settings: tracker.Settings,
		Client: func(root string) (*http.Client, error) {
			return transport.New(transport.Options{Root: root, AllowHTTP: tracker.AllowHTTP, CACerts: tracker.CACerts})
		},
	})
	for _, name := range slices.Sorted(maps.Keys(values)) {
		found = append(found, Key{name, values[name]})
	}
	return found, err
}
