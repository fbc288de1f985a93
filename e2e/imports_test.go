package e2e

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/findingsync/findingsync/"

// goPackage is a package of this module, without its tests. Paths within the module start with "./".
type goPackage struct {
	ImportPath, Dir        string
	GoFiles, Imports, Deps []string
}

var listModule = sync.OnceValues(exec.Command("go", "list", "-json=ImportPath,Dir,GoFiles,Imports,Deps", module+"...").Output)

// under reports whether path is one of the roots, or lies below one.
func under(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") })
}

// packagesUnder fails if a root has none, so that a renamed folder cannot empty a rule.
func packagesUnder(t *testing.T, roots ...string) (packages []goPackage) {
	t.Helper()
	out, err := listModule()
	if err != nil {
		t.Fatal(err)
	}
	for in := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(out, []byte(`"`+module), []byte(`"./`)))); in.More(); {
		var p goPackage
		if err := in.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if under(p.ImportPath, roots...) {
			packages = append(packages, p)
		}
	}
	for _, root := range roots {
		if !slices.ContainsFunc(packages, func(p goPackage) bool { return under(p.ImportPath, root) }) {
			t.Fatalf("there is no package under %s", root)
		}
	}
	return packages
}

// parseFiles returns a package's files by their names.
func parseFiles(t *testing.T, p goPackage) map[string]*ast.File {
	t.Helper()
	files := map[string]*ast.File{}
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = file
	}
	return files
}

func forbid(t *testing.T, p goPackage, paths []string, forbidden func(string) bool) {
	t.Helper()
	for _, path := range paths {
		if forbidden(path) {
			t.Errorf("%s must not depend on %s", p.ImportPath, path)
		}
	}
}

func standard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".")
}

var (
	adapterPackages = []string{"./trackers/jira", "./trackers/github", "./trackers/gitea", "./trackers/gitlab", "./trackers/azure"}
	vendorLibraries = []string{"github.com/andygrunwald", "github.com/google/go-github", "github.com/bradleyfalzon", "code.gitea.io", "gitlab.com", "github.com/microsoft"}
)

func TestImportsOfTheEngineNameNoVendor(t *testing.T) {
	for _, p := range packagesUnder(t, "./sync", "./state", "./internal/config") {
		forbid(t, p, p.Deps, func(path string) bool {
			return strings.HasPrefix(path, "./trackers/") || under(path, vendorLibraries...) || under(path, "./cmd")
		})
	}
}

func TestImportsWithinTheEngineGoOneWay(t *testing.T) {
	const root = "./sync/internal/"
	// A package may import those listed for it, and whatever they may import.
	below := map[string][]string{
		"record": {}, "match": {}, "plan": {"record", "match"}, "ledger": {"record"}, "setup": {"plan", "ledger"},
		"query": {"setup"}, "check": {"setup"}, "cycle": {"setup"}, "observe": {"cycle"}, "apply": {"observe"}, "operator": {"apply"},
		"ledger/retime": {"ledger"},
		"bugs":          {"query"},
		"news":          {"bugs", "cycle"},
		"undone":        {"cycle"},
		"wake":          {"apply"},
	}
	var mayImport func(from, to string) bool
	mayImport = func(from, to string) bool {
		return slices.ContainsFunc(below[from], func(next string) bool { return next == to || mayImport(next, to) })
	}
	for _, p := range packagesUnder(t, "./sync/internal") {
		name := strings.TrimPrefix(p.ImportPath, root)
		if below[name] == nil {
			t.Errorf("%s needs a place in this test, and in CONTRIBUTING.md", p.ImportPath)
		}
		forbid(t, p, p.Imports, func(path string) bool {
			return under(path, "./sync") && !mayImport(name, strings.TrimPrefix(path, root))
		})
	}
}

func TestNoTypeIsSpreadOverMoreThanTenFiles(t *testing.T) {
	for _, p := range packagesUnder(t, ".") {
		if p.ImportPath == "./sync" && len(p.GoFiles) > 10 {
			t.Errorf("package sync has %d files; put new work in a package under sync/internal", len(p.GoFiles))
		}
		filesOf := map[string][]string{}
		for name, file := range parseFiles(t, p) {
			for _, decl := range file.Decls {
				if method, ok := decl.(*ast.FuncDecl); ok && method.Recv != nil {
					receiver := strings.TrimPrefix(types.ExprString(method.Recv.List[0].Type), "*")
					filesOf[receiver] = slices.Compact(append(filesOf[receiver], name))
				}
			}
		}
		for receiver, files := range filesOf {
			if len(files) > 10 {
				t.Errorf("%s.%s has methods in %d files: %v", p.ImportPath, receiver, len(files), files)
			}
		}
	}
}

func TestImportsOfTheTrackerContractAreStandardLibraryOnly(t *testing.T) {
	contract := packagesUnder(t, "./trackers")[0]
	if contract.ImportPath != "./trackers" {
		t.Fatalf("the first package is %s", contract.ImportPath)
	}
	forbid(t, contract, contract.Imports, func(path string) bool { return !standard(path) })
}

func TestImportsOfAdaptersAreOpenToAnyOutsideAdapter(t *testing.T) {
	for _, adapter := range append([]string{"./examples/adapter/folder"}, adapterPackages...) {
		for _, p := range packagesUnder(t, adapter) {
			forbid(t, p, p.Deps, func(path string) bool {
				return under(path, ".") && path != "./trackers" && !under(path, adapter, "./trackers/markdown", "./trackers/argument", "./trackers/rest", "./trackers/labels")
			})
		}
	}
}

func TestImportsOfThePlannerAllowNoIOAndNoClock(t *testing.T) {
	pure := []string{
		"cmp", "errors", "fmt", "iter", "maps", "math", "math/bits", "path", "regexp", "slices", "sort", "strconv", "strings", "time", "unicode", "unicode/utf8",
		"./trackers", "./internal/compose", "./internal/config", "./internal/marker", "./internal/model", "./sync/internal/record", "./sync/internal/match",
	}
	impure := []string{
		"time.Now", "time.Since", "time.Until", "time.Sleep", "time.After", "time.AfterFunc", "time.Tick", "time.NewTimer", "time.NewTicker", "time.Local", "time.LoadLocation",
		"fmt.Print", "fmt.Printf", "fmt.Println", "config.Find", "config.Load", "config.LoadPlatform", "config.LoadState", "trackers.Tracker",
	}
	for _, p := range packagesUnder(t, "./sync/internal/plan", "./sync/internal/record", "./sync/internal/match") {
		forbid(t, p, p.Imports, func(path string) bool { return !slices.Contains(pure, path) })
		for name, file := range parseFiles(t, p) {
			for node := range ast.Preorder(file) {
				if selector, ok := node.(*ast.SelectorExpr); ok {
					if from, ok := selector.X.(*ast.Ident); ok && slices.Contains(impure, from.Name+"."+selector.Sel.Name) {
						t.Errorf("%s/%s uses %s.%s", p.ImportPath, name, from.Name, selector.Sel.Name)
					}
				}
			}
		}
	}
}

func TestImportsOfSimulatorsAreLeftToTheDemoTestsAndTheBenchmark(t *testing.T) {
	for _, p := range packagesUnder(t, ".") {
		last := filepath.Base(p.ImportPath)
		if under(p.ImportPath, "./internal/sandbox", "./trackers/trackertest", "./bench") || last == "demo" {
			continue
		}
		for name, file := range parseFiles(t, p) {
			for _, spec := range file.Imports {
				if strings.HasPrefix(spec.Path.Value, `"`+module+"internal/sandbox") && p.ImportPath+"/"+name != "./cmd/demo.go" {
					t.Errorf("%s/%s imports %s", p.ImportPath, name, spec.Path.Value)
				}
			}
		}
	}
}

func TestImportsOfSimulatorsIncludeNoneOfOurClients(t *testing.T) {
	for _, p := range packagesUnder(t, "./internal/sandbox") {
		forbid(t, p, p.Deps, func(path string) bool {
			return under(path, ".") && !under(path, "./internal/sandbox") || under(path, vendorLibraries...)
		})
	}
}

func TestImportsOfTheOpenAPIValidatorAreLeftToTests(t *testing.T) {
	for _, p := range packagesUnder(t, ".") {
		if p.ImportPath != "./internal/sandbox/openapi" {
			forbid(t, p, p.Deps, func(path string) bool { return under(path, "github.com/getkin") })
		}
	}
}
