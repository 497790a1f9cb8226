// Runs a task's script in Spark's shell, and ends the shell with its status. scala.py binds `weftFolder`.
// One block, so that the script sees none of these names, and its closures carry none of them.
{
  import java.nio.file.{Files, Paths}
  import scala.tools.nsc.interpreter.{IMain, Results}
  import scala.tools.nsc.reporters.StoreReporter

  val shell = $intp.asInstanceOf[IMain]
  def file(name: String) = Paths.get(weftFolder, name)
  def read(name: String) = new String(Files.readAllBytes(file(name)), "UTF-8")
  def write(name: String, text: String) = Files.write(file(name), text.getBytes("UTF-8"))
  def run(code: String) = {
    var result: Results.Result = Results.Error
    shell.beQuietDuring { result = shell.interpret(code) }
    result
  }

  // The shell prints a compiler's errors and keeps none, so the script is compiled once more to hear them.
  def compileErrors(script: String) = {
    val global = shell.global
    val (printing, keeping) = (global.reporter, new StoreReporter(global.settings))
    global.reporter = keeping
    try {
      new global.Run
      global.newUnitParser(script).parseStats()
      // Should it compile after all, it must not run again.
      if (!keeping.hasErrors) run("_root_.scala.sys.error(\"Only compiled.\"); " + script)
    } catch { case _: Throwable => } finally global.reporter = printing
    keeping.infos.toList.filter(_.severity == keeping.ERROR).map(error => s"${error.pos.line} ${error.msg}")
  }

  var status = 1
  try {
    val compiler = new org.codehaus.janino.SimpleCompiler
    compiler.setParentClassLoader(spark.getClass.getClassLoader)
    compiler.cook(read("TableWatch.java"))
    val watch = compiler.getClassLoader.loadClass("TableWatch").getConstructors.head
      .newInstance(new java.io.PrintStream(file("tables").toFile))
    spark.sparkContext.addSparkListener(watch.asInstanceOf[org.apache.spark.scheduler.SparkListener])
    // As mapped.py does, where an agent has put the sources.
    for (conf <- sys.env.get("SPARK_CONF_DIR");
         sources <- Option(Paths.get(conf, "weft-first").toFile.listFiles)) {
      val classes = new org.codehaus.janino.Compiler
      classes.setIClassLoader(new org.codehaus.janino.ClassLoaderIClassLoader(spark.getClass.getClassLoader))
      classes.setDestinationDirectory(new java.io.File(conf), true)
      classes.compile(sources)
      Class.forName("weft.MappedTables").getMethod("announce").invoke(null)
    }
    if (Files.exists(file("database"))) spark.catalog.setCurrentDatabase(read("database"))
    require(run(read("names.scala")) == Results.Success, "The parameters could not be bound.")

    val script = read("script.scala")
    val thrown = new java.util.concurrent.atomic.AtomicReference[Throwable]
    write("started", scala.util.Properties.versionNumberString)
    // The last line makes a script of nothing but comments complete.
    if (run(script + "\n;()") == Results.Success) status = 0
    else {
      shell.beQuietDuring {
        shell.bind("weftThrown", "java.util.concurrent.atomic.AtomicReference[Throwable]", thrown)
        shell.interpret("weftThrown.set(lastException)")
      }
      if (thrown.get != null) throw thrown.get
      write("compile-error", compileErrors(script).headOption.getOrElse(""))
    }
  } catch {
    case error: Throwable =>
      val stack = new java.io.StringWriter
      error.printStackTrace(new java.io.PrintWriter(stack))
      if (!Files.exists(file("started"))) println(stack)
      write("exception", stack.toString)
  } finally {
    // Stopping delivers the last events to the watch.
    try spark.stop() finally System.exit(status)
  }
}
