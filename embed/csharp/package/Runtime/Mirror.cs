using System;

namespace Throng
{
    /// <summary>The server side of replication.</summary>
    public sealed unsafe partial class Replicator
    {
    }

    /// <summary>The client side of replication. Step the mirror instead of its world.</summary>
    public sealed unsafe partial class Mirror
    {
        internal World World { get; set; }

        /// <summary>Steps the mirror's world to the server's time. The rest of the input has its defaults.</summary>
        public Frame Step(
            double dtSeconds,
            Observer camera,
            ReadOnlySpan<Command> commands = default,
            ReadOnlySpan<Body> bodies = default)
        {
            var input = StepInput.Default();
            fixed (Command* firstCommand = commands)
            fixed (Body* firstBody = bodies)
            {
                input.DtSeconds = dtSeconds;
                input.Observers = new Items<Observer>(&camera, 1);
                input.Commands = new Items<Command>(firstCommand, commands.Length);
                input.Bodies = new Items<Body>(firstBody, bodies.Length);
                return Step(in input);
            }
        }

        private void ThrowWhatASystemThrew() => World?.ThrowWhatASystemThrew();
    }
}
