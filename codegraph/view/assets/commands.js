// The commands that give what a page leaves out, ready to paste into a POSIX shell.

function shellWord(word) {
  if (/^[\w./:@-][\w./:@=-]*$/.test(word)) return word;
  // A character that cannot be shown cannot be copied either, so its bytes are spelled out.
  const escape = (byte) => `\\x${byte.toString(16).padStart(2, "0")}`;
  const spell = (each) => `'$'${Array.from(new TextEncoder().encode(each), escape).join("")}''`;
  const quoted = word.replaceAll("'", "'\\''");
  return `'${quoted.replace(UNPRINTABLE, spell).replace(/[\t\n]/g, spell)}'`;
}

const commandLine = (words) => element("code.command", words.map(shellWord).join(" "));

class Commands {
  constructor(words) {
    Object.assign(this, words);
  }

  /** Builds a codegraph command for the page's reader. */
  on(words, targets) {
    const last = targets.some((each) => each.startsWith("-")) ? ["--", ...targets] : targets;
    return commandLine(["codegraph", ...words, ...this.reader, ...last]);
  }

  /** Builds a command about the page's own change or targets. */
  onSubject(...words) {
    return this.on([...words, ...this.options], this.targets);
  }

  onNode(node, ...words) {
    const where = !this.is_working_tree && "Run it with the change checked out.";
    return [this.on(words, [node.id]), where];
  }

  /** Builds a git command that shows one file's edit, from any folder of the repository. */
  gitDiff(path, isNewFile) {
    // git compares a file that it does not track yet with nothing else, and takes no pathspec then.
    if (isNewFile && this.is_working_tree) {
      const file = `"$(git rev-parse --show-toplevel)"/${shellWord(path)}`;
      return element("code.command", `git diff --no-index -- /dev/null ${file}`);
    }
    return commandLine(["git", "diff", ...this.git_diff, "--", `:(top,literal)${path}`]);
  }
}
