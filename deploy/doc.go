// Package deploy has no code. Its tests hold the unit, packages, chart and
// alert rules in this folder to the tools that will read them.
package deploy
