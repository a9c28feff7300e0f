using System;

namespace Throng
{
    /// <summary>A simulation. Dispose of it, because the garbage collector does not free it.</summary>
    public sealed unsafe partial class World
    {
        /// <summary>Advances the world by one frame. The rest of the input has its defaults.</summary>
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

        /// <summary>Advances the world by one frame, using these spans instead of the input's lists.</summary>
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

        /// <summary>Registers a component for entities, and for stubs of the given kinds.</summary>
        public void Register<T>(KindSet kinds = default) where T : unmanaged => Register(HostComponent.Of<T>(), kinds);

        /// <summary>Gives a component to every new stub of the given kinds.</summary>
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

        /// <summary>Creates an entity with one component.</summary>
        public Handle Spawn<T>(T value) where T : unmanaged
        {
            return Spawn(stackalloc[] { HostComponent.Value(&value) }, 1, Phases.All)[0];
        }

        /// <summary>
        /// Returns a component, or an empty span if there is none. It is valid until the world next changes.
        /// </summary>
        public Span<T> Get<T>(Handle target) where T : unmanaged
        {
            return TryGet(target, HostComponent.Of<T>(), out var found) ? new Span<T>((void*)found, 1) : default;
        }

        /// <summary>
        /// Returns a resource, or an empty span if there is none. It is valid until the world next changes.
        /// </summary>
        public Span<T> Resource<T>() where T : unmanaged
        {
            return TryResource(HostComponent.Of<T>(), out var found) ? new Span<T>((void*)found, 1) : default;
        }
    }

    public unsafe partial struct Batch
    {
        /// <summary>Sends a message. The system needs a send term for the type.</summary>
        public void Send<T>(Handle target, T message) where T : unmanaged => Send(target, HostComponent.Value(&message));

        /// <summary>Adds a component at the next sync point. The system needs an edit term for the type.</summary>
        public void Add<T>(Handle target, T value) where T : unmanaged => Add(target, HostComponent.Value(&value));
    }
}
