// Command dist writes the release artifacts. It must run in the repository root.
package main

import (
	"os"

	"github.com/spf13/cobra"
)

func main() {
	root := &cobra.Command{Use: "dist", Short: "Write the files of a release", SilenceUsage: true}
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddCommand(&cobra.Command{
		Use:   "image FILE IMAGE ARCH PROGRAM...",
		Short: "Write an image of Linux programs as a tarball",
		Args:  cobra.MinimumNArgs(4),
		RunE:  func(_ *cobra.Command, args []string) error { return writeImage(args[0], args[1], args[2], args[3:]) },
	}, &cobra.Command{
		Use:   "manifests FILE IMAGE",
		Short: "Write config/default as one file that uses an image",
		Args:  cobra.ExactArgs(2),
		RunE:  func(cmd *cobra.Command, args []string) error { return writeManifests(cmd.Context(), args[0], args[1]) },
	}, &cobra.Command{
		Use:   "archive FILE DIRECTORY",
		Short: "Write a directory's files as a .zip or .tar.gz",
		Args:  cobra.ExactArgs(2),
		RunE:  func(_ *cobra.Command, args []string) error { return writeArchive(args[0], os.DirFS(args[1])) },
	})
	if root.Execute() != nil {
		os.Exit(1)
	}
}
