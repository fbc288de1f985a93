package cmd

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/findingsync/findingsync/internal/platform"
	"github.com/spf13/cobra"
)

func (s platformShell) projects() *cobra.Command {
	return commandGroup("projects", "List, show, create and update projects",
		s.listProjects(), s.show(platform.KindProject), s.createProject(), s.updateProject())
}

func (s platformShell) listProjects() *cobra.Command {
	command := s.leaf("list", "List the projects", "projects list --sort-by name", func(ctx context.Context, c platformCall) error {
		records, err := c.Records(ctx, platform.ListProjects, "", c.query(map[string]string{"sort-by": "sort_by"}))
		if err != nil {
			return err
		}
		return c.table(records, "id", "session_count", "updated_at", "name")
	})
	command.Flags().String("sort-by", "", "the `member` that the platform sorts by")
	return command
}

func (s platformShell) createProject() *cobra.Command {
	var pairs []string
	command := s.leaf("create NAME", "Create a project", "projects create Storefront --metadata repo=acme/storefront",
		func(ctx context.Context, c platformCall) error {
			metadata, err := platformPairs(nil, "metadata", pairs)
			if err != nil {
				return err
			}
			return c.show(c.Create(ctx, platform.KindProject, map[string]any{"name": c.args[0], "project_metadata": metadata}))
		})
	command.Flags().StringArrayVar(&pairs, "metadata", nil, "a metadata entry, as `KEY=VALUE`; repeatable")
	return command
}

func (s platformShell) updateProject() *cobra.Command {
	var pairs, removed []string
	command := s.leaf("update PROJECT", "Rename a project, or change its metadata",
		`projects update "$project" --metadata team=payments --remove-metadata owner`,
		func(ctx context.Context, c platformCall) error {
			members := c.given(map[string]string{"name": "name"})
			if len(pairs)+len(removed) == 0 {
				return c.update(ctx, platform.KindProject, members)
			}
			// An update replaces all of the metadata, so the unchanged entries must be sent too.
			project, err := c.Get(ctx, platform.KindProject, c.args[0])
			if err != nil {
				return err
			}
			var metadata map[string]any
			decoder := json.NewDecoder(strings.NewReader(project.Text("project_metadata")))
			decoder.UseNumber()
			_ = decoder.Decode(&metadata) // a project may have none
			if metadata, err = platformPairs(metadata, "metadata", pairs); err != nil {
				return err
			}
			for _, key := range removed {
				delete(metadata, key)
			}
			members["project_metadata"] = metadata
			return c.update(ctx, platform.KindProject, members)
		})
	command.Flags().String("name", "", "the new name")
	command.Flags().StringArrayVar(&pairs, "metadata", nil, "a metadata entry to set, as `KEY=VALUE`; repeatable")
	command.Flags().StringArrayVar(&removed, "remove-metadata", nil, "a metadata `KEY` to remove; repeatable")
	return command
}
