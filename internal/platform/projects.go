package platform

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/findingsync/findingsync/internal/model"
)

// maxDepth limits how deep metadata and CVSS vectors are searched for in nested JSON.
const maxDepth = 8

// Projects returns all projects, sorted by id.
func (c *Client) Projects(ctx context.Context) ([]model.Project, error) {
	records, err := c.Records(ctx, ListProjects, "", nil)
	if err != nil {
		return nil, err
	}
	projects := make([]model.Project, len(records))
	for i, record := range records {
		projects[i] = model.Project{ID: record.members.id(KindProject), Name: record.members.text("name"), Metadata: map[string]string{}}
		metadata, _ := record.members["project_metadata"].(map[string]any)
		flatten(projects[i].Metadata, "", metadata, 0)
	}
	slices.SortFunc(projects, func(a, b model.Project) int { return cmp.Compare(a.ID, b.ID) })
	return projects, nil
}

// flatten stores the scalars of value under dotted keys, those of an array by their index.
func flatten(into map[string]string, key string, value any, depth int) {
	if depth > maxDepth {
		return
	}
	prefix := key
	if depth > 0 {
		prefix += "."
	}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			flatten(into, prefix+name, value[name], depth+1)
		}
	case []any:
		for i, item := range value {
			flatten(into, prefix+strconv.Itoa(i), item, depth+1)
		}
	default:
		into[key] = scalar(value)
	}
}
