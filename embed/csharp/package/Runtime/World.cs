using System;

namespace Throng
{
    /// <summary>A simulation. Dispose of it, as the garbage collector does not.</summary>
    public sealed unsafe partial class World
    {
        /// <summary>Advances it by one frame, with the rest of the input at its defaults.</summary>
        public Frame Step(
            double dtSeconds,
            ReadOnlySpan<Observer> observers,
            ReadOnlySpan<Command> commands = default,
            ReadOnlySpan<Body> bodies = default)
        {
            var input = StepInput.Default();
            input.DtSeconds = dtSeconds;
            return Step(input, observers, commands, bodies);
        }

        /// <summary>Advances it by one frame, with these spans in place of the input's lists.</summary>
        public Frame Step(
            StepInput input,
            ReadOnlySpan<Observer> observers,
            ReadOnlySpan<Command> commands = default,
            ReadOnlySpan<Body> bodies = default)
        {
            fixed (Observer* firstObserver = observers)
            fixed (Command* firstCommand = commands)
            fixed (Body* firstBody = bodies)
            {
                input.Observers = new Items<Observer>(firstObserver, observers.Length);
                input.Commands = new Items<Command>(firstCommand, commands.Length);
                input.Bodies = new Items<Body>(firstBody, bodies.Length);
                return Step(in input);
            }
        }

        /// <summary>Lets entities, and stubs of some kinds, have a component.</summary>
        public void Register<T>(KindSet kinds = default) where T : unmanaged => Register(HostComponent.Of<T>(), kinds);

        /// <summary>Gives each new stub of some kinds a component.</summary>
        public void GiveNewStubs<T>(KindSet kinds, T value) where T : unmanaged
        {
            GiveNewStubs(kinds, HostComponent.Value(&value));
        }

        /// <summary>Sets a resource.</summary>
        public void SetResource<T>(T value) where T : unmanaged => SetResource(HostComponent.Value(&value));

        /// <summary>Adds a component to a stub or an entity.</summary>
        public void Add<T>(Handle target, T value) where T : unmanaged => Add(target, HostComponent.Value(&value));

        /// <summary>Sends a message.</summary>
        public void Send<T>(Handle target, T message) where T : unmanaged => Send(target, HostComponent.Value(&message));

        /// <summary>Makes an entity with one component.</summary>
        public Handle Spawn<T>(T value) where T : unmanaged
        {
            return Spawn(stackalloc[] { HostComponent.Value(&value) }, 1, Phases.All)[0];
        }

        /// <summary>A component, or an empty span if there is none. It lasts until the world is next changed.</summary>
        public Span<T> Get<T>(Handle target) where T : unmanaged
        {
            return TryGet(target, HostComponent.Of<T>(), out var found) ? new Span<T>((void*)found, 1) : default;
        }

        /// <summary>A resource, likewise.</summary>
        public Span<T> Resource<T>() where T : unmanaged
        {
            return TryResource(HostComponent.Of<T>(), out var found) ? new Span<T>((void*)found, 1) : default;
        }
    }

    public unsafe partial struct Batch
    {
        /// <summary>Sends a message, for a system that has the term for it.</summary>
        public void Send<T>(Handle target, T message) where T : unmanaged => Send(target, HostComponent.Value(&message));

        /// <summary>Adds a component at the next sync point, likewise.</summary>
        public void Add<T>(Handle target, T value) where T : unmanaged => Add(target, HostComponent.Value(&value));
    }
}
