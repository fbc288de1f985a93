package cmd

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/textfile"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding"
)

func (s platformShell) documents() *cobra.Command {
	return commandGroup("documents", "Read and write notes, and fetch reports",
		s.listDocuments(), s.show(platform.KindDocument), s.createDocument(), s.updateDocument(), s.documentPDF())
}

func (s platformShell) listDocuments() *cobra.Command {
	command := s.leaf("list", "List notes and reports", "documents list --type report --sort-by updated_at --sort-order desc",
		func(ctx context.Context, c platformCall) error {
			query := c.query(map[string]string{"type": "document_type", "sort-by": "sort_by", "sort-order": "sort_order"})
			records, err := c.Records(ctx, platform.ListDocuments, "", query)
			if err != nil {
				return err
			}
			return c.table(records, "id", "document_type", "updated_at", "title")
		})
	command.Flags().String("type", "", "only note or report")
	command.Flags().String("sort-by", "", "the `member` that the platform sorts by")
	command.Flags().String("sort-order", "", "asc or desc")
	return command
}

func (s platformShell) createDocument() *cobra.Command {
	command := s.leaf("create TITLE", "Create a note", `documents create "Release 4.2" --content release.json`,
		func(ctx context.Context, c platformCall) error {
			members, err := c.documentMembers()
			if err != nil {
				return err
			}
			members["title"] = c.args[0]
			if members["content"] == nil {
				members["content"] = map[string]any{}
			}
			return c.show(c.Create(ctx, platform.KindDocument, members))
		})
	return withDocumentFlags(command)
}

func (s platformShell) updateDocument() *cobra.Command {
	command := s.leaf("update DOCUMENT", "Change a note", `documents update "$document" --content - < release.json`,
		func(ctx context.Context, c platformCall) error {
			members, err := c.documentMembers()
			if err != nil {
				return err
			}
			return c.update(ctx, platform.KindDocument, members)
		})
	command.Flags().String("title", "", "the new title")
	return withDocumentFlags(command)
}

func withDocumentFlags(command *cobra.Command) *cobra.Command {
	command.Flags().String("description", "", "the description, as free `text`")
	command.Flags().String("content", "", "a `file` with a JSON object, or - for standard input")
	return command
}

func (c platformCall) documentMembers() (map[string]any, error) {
	members := c.given(map[string]string{"title": "title", "description": "description", "content": "content"})
	path, given := members["content"].(string)
	if !given {
		return members, nil
	}
	var data []byte
	var err error
	if path == "-" {
		data, err = io.ReadAll(c.cmd.InOrStdin())
	} else {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, usageError("read --content: %v", err)
	}
	data = []byte(strings.TrimSpace(textfile.Decode(data, encoding.Nop)))
	if !json.Valid(data) || data[0] != '{' {
		return nil, usageError(`--content does not hold a JSON object; write it as {"text": "..."}`)
	}
	members["content"] = json.RawMessage(data)
	return members, nil
}

func (s platformShell) documentPDF() *cobra.Command {
	var output string
	command := s.leaf("pdf DOCUMENT", "Fetch a document as PDF", `documents pdf "$document" -o report.pdf`,
		func(ctx context.Context, c platformCall) error {
			if out, ok := c.cmd.OutOrStdout().(*os.File); output == "-" && (c.app.json || ok && term.IsTerminal(int(out.Fd()))) {
				return usageError("a PDF is neither text nor JSON; name a file with --output")
			}
			pdf, err := c.PDF(ctx, c.args[0])
			if err != nil {
				return err
			}
			if output == "-" {
				_, err = c.cmd.OutOrStdout().Write(pdf)
				return err
			}
			// A report describes open vulnerabilities, so only its owner may read it.
			if err := os.WriteFile(output, pdf, 0o600); err != nil {
				return fmt.Errorf("save the PDF: %w", err)
			}
			if c.app.json {
				return c.app.printJSON(c.cmd, map[string]any{"file": output, "bytes": len(pdf)})
			}
			_, err = fmt.Fprintf(c.cmd.OutOrStdout(), "Saved %s (%d bytes).\n", output, len(pdf))
			return err
		})
	command.Flags().StringVarP(&output, "output", "o", "-", "the `file` to write, or - for standard output")
	return command
}
